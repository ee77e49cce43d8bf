import pytest

from ioclake.catalog.views import open_views
from tests.hunt.conftest import hunted_lake, incident_lake  # noqa: F401


@pytest.fixture(scope="session")
def views(hunted_lake):  # noqa: F811
    with open_views(hunted_lake.warehouse, hunted_lake.settings) as connection:
        yield connection


@pytest.fixture(scope="session")
def incident_views(incident_lake):  # noqa: F811
    with open_views(incident_lake.warehouse, incident_lake.settings) as connection:
        yield connection
