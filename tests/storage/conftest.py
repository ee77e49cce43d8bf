import uuid

import pytest

from tests.cluster.servers import BUCKET, s3_server


@pytest.fixture(scope="session")
def s3_variables(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as variables:
        yield variables


@pytest.fixture
def s3_home(s3_variables, monkeypatch):
    for name, value in s3_variables.items():
        monkeypatch.setenv(name, value)
    return f"s3://{BUCKET}/{uuid.uuid4().hex}/lake"


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.system)])
def home(request, tmp_path):
    return request.getfixturevalue("s3_home") if request.param == "s3" else str(tmp_path / "lake")
