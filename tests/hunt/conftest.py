from typing import NamedTuple

import pytest

from ioclake.hunt import COLUMNS, hunting
from tests.hunt.listed import fill
from tests.lake import Lake


class Result(NamedTuple):
    hits: list[dict]
    summary: str

    def only(self, *columns):
        return [tuple(hit[column] for column in columns) for hit in self.hits]


@pytest.fixture(scope="session")
def hunted_lake(tmp_path_factory):
    return fill(Lake(tmp_path_factory.mktemp("hunted") / "lake"))


@pytest.fixture
def hunt(hunted_lake, tmp_path):
    """Hunt some files, each given as its text, its bytes or its path."""

    def run(*logs, hosts=False, lake=hunted_lake):
        paths = []
        for number, log in enumerate(logs):
            paths.append(f"log{number}" if isinstance(log, str | bytes) else str(log))
            if isinstance(log, str | bytes):
                (tmp_path / paths[-1]).write_bytes(log.encode() if isinstance(log, str) else log)
        with hunting(lake.warehouse, lake.settings, paths, hosts=hosts) as search:
            search.prefilter(lambda size: None)
            search.match(lambda count: None)
            return Result([dict(zip(COLUMNS, row, strict=True)) for row in search.hits()], search.summary())

    return run
