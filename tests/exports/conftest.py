import pytest

from ioclake.exports import export
from tests.exports.samples import fill
from tests.lake import Lake


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """A warehouse of awkward values. Do not change it."""
    return fill(Lake(tmp_path_factory.mktemp("awkward") / "lake"))


@pytest.fixture
def write(tmp_path):
    """Export a lake, by default to `out`."""

    def export_to(lake, format, *filters, to="out", state=None):
        return export(lake.warehouse, lake.settings, format, tmp_path / to, *filters, state=state and tmp_path / state)

    return export_to
