from typing import NamedTuple

import pytest

from ioclake.hunt import COLUMNS, Options, hunting
from tests.hunt.listed import fill
from tests.lake import Lake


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
def hunted_lake(tmp_path_factory):
    return fill(Lake(tmp_path_factory.mktemp("hunted") / "lake"))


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
