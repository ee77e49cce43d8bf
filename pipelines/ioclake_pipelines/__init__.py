"""What fills the warehouse.

Its public surface is the `ioclake` command, the code location `definitions`, and the names below, which mount the
pipeline in another Dagster project. They are imported on first use, since every command passes through this module.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ioclake_pipelines.assets.assembly import build_definitions
    from ioclake_pipelines.assets.component import IoclakeComponent
    from ioclake_pipelines.assets.resources import WarehouseResource

__all__ = ["IoclakeComponent", "WarehouseResource", "build_definitions"]

_MODULES = {"IoclakeComponent": "component", "WarehouseResource": "resources", "build_definitions": "assembly"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.assets.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    """`dg list components` finds components by this."""
    return [*globals(), *__all__]
