from typing import NamedTuple

import pytest

from ioclake.hunt.search import COLUMNS, Options, hunting
from tests.hunt import listed
from tests.lake import Lake
from tests.lookup import incident


class Result(NamedTuple):
    hits: list[dict]
    summary: str

    def only(self, *columns):
        return [tuple(hit[column] for column in columns) for hit in self.hits]


def hunt_files(lake, paths, **options):
    with hunting(lake.warehouse, lake.settings, paths, Options(**options)) as search:
        search.prefilter()
        search.match()
        return Result([dict(zip(COLUMNS, row, strict=True)) for row in search.hits()], search.footer())


@pytest.fixture(scope="session")
def hunted_lake(once):
    """Values in many spellings. Do not change it."""
    return Lake(once("hunted", lambda folder: listed.fill(Lake(folder / "lake"))) / "lake", create=False)


@pytest.fixture(scope="session")
def incident_lake(once):
    """An incident, with reports and sightings. Do not change it."""
    return Lake(once("incident", lambda folder: incident.fill(Lake(folder / "lake"))) / "lake", create=False)


@pytest.fixture
def hunt(hunted_lake, tmp_path):
    """Hunt some files, each given as its text, its bytes or its path."""

    def run(*logs, lake=hunted_lake, **options):
        paths = []
        for number, log in enumerate(logs):
            paths.append(f"log{number}" if isinstance(log, str | bytes) else str(log))
            if isinstance(log, str | bytes):
                (tmp_path / paths[-1]).write_bytes(log.encode() if isinstance(log, str) else log)
        return hunt_files(lake, paths, **options)

    return run
