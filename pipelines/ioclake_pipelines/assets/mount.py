"""The names that one warehouse's definitions have in a Dagster project."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import dagster as dg

from ioclake.errors import UsageError
from ioclake.settings import Settings
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.assets.resources import SecretsResource, WarehouseResource

WAREHOUSE, SERVICE, WEBHOOK = "ioclake", "ioclake_service", "ioclake_webhook"
"""The resources' keys, before any prefix."""
MOUNT_TAG = "ioclake/mount"
_WORD = re.compile(r"[A-Za-z]\w*", re.ASCII)

Context = dg.AssetExecutionContext | dg.OpExecutionContext | dg.ScheduleEvaluationContext | dg.SensorEvaluationContext


@dataclass(frozen=True)
class Mount:
    prefix: str | None = None

    def __post_init__(self) -> None:
        if self.prefix is not None and not (isinstance(self.prefix, str) and _WORD.fullmatch(self.prefix)):
            raise UsageError(
                f"key_prefix cannot be {self.prefix!r}: it must be one word of letters, digits and _, "
                "and start with a letter."
            )

    @property
    def tags(self) -> dict[str, str]:
        """On each op, so that a run shows whose steps it has, whichever job launched it."""
        return {MOUNT_TAG: self.prefix or ""}

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([self.prefix, asset] if self.prefix else asset)

    def name(self, name: str) -> str:
        """Of a job, schedule, sensor, resource, group or pool."""
        return f"{self.prefix}_{name}" if self.prefix else name

    def op(self, name: str) -> str:
        return self.key(name).to_python_identifier()

    def resource_keys(self, *secrets: str) -> set[str]:
        return {self.name(key) for key in (WAREHOUSE, *secrets)}

    def spec(self, asset: str, *, group: str, deps: Sequence[str] = (), **more: Any) -> dg.AssetSpec:
        return dg.AssetSpec(self.key(asset), group_name=self.name(group), deps=map(self.key, deps), **more)

    def assets(
        self, op: str, *specs: dg.AssetSpec, secrets: Sequence[str] = (), **more: Any
    ) -> Callable[[Callable[..., Any]], dg.AssetsDefinition]:
        """Declare a step. It may report its assets or not, and its checks can be run without them."""
        return dg.multi_asset(
            name=self.op(op),
            specs=specs,
            can_subset=True,
            required_resource_keys=self.resource_keys(*secrets),
            op_tags=self.tags,
            **more,
        )

    def warehouse(self, context: Context) -> Warehouse:
        resource: WarehouseResource = getattr(context.resources, self.name(WAREHOUSE))
        return resource.create()

    def settings(self, context: Context) -> Settings:
        """With only those secrets whose resources the step, schedule or sensor has asked for."""
        settings: Settings = getattr(context.resources, self.name(WAREHOUSE)).get_settings()
        for key in (SERVICE, WEBHOOK):
            secrets: SecretsResource | None = getattr(context.resources, self.name(key), None)
            settings = secrets.added_to(settings) if secrets else settings
        return settings
