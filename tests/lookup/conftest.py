import pytest

from ioclake.catalog.views import open_views
from tests.hunt.listed import fill
from tests.lake import Lake
from tests.lookup import incident


@pytest.fixture(scope="session")
def searched_lake(tmp_path_factory):
    lake = fill(Lake(tmp_path_factory.mktemp("searched") / "lake"))
    lake.suppress("192.0.2.7", "our own scanner")
    lake.publish()
    return lake


@pytest.fixture(scope="session")
def views(searched_lake):
    with open_views(searched_lake.warehouse, searched_lake.settings) as connection:
        yield connection


@pytest.fixture(scope="session")
def incident_lake(tmp_path_factory):
    return incident.fill(Lake(tmp_path_factory.mktemp("incident") / "lake"))


@pytest.fixture(scope="session")
def incident_views(incident_lake):
    with open_views(incident_lake.warehouse, incident_lake.settings) as connection:
        yield connection
