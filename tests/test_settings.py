import os
import re
from pathlib import Path
from unittest import mock

import pytest
from msgspec.structs import replace

import ioclake
from ioclake.errors import UsageError
from ioclake.settings import Secret, Settings, as_variables, load_settings, named_secret, parse_settings, variable

DOTENV = "IOCLAKE_API_KEY='a${b}#c'\n# a remark\nexport IOCLAKE_BUDGET_URL = 7 # few\n\nIOCLAKE_HOME=\"my data\"\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_dotenv_as_people_save_it_is_found_from_a_folder_below(tmp_path, monkeypatch, encoding, line_end):
    (tmp_path / ".env").write_bytes(DOTENV.replace("\n", line_end).encode(encoding))
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    settings = load_settings()
    assert (settings.api_key.reveal(), settings.budget_url) == ("a${b}#c", 7)
    assert settings.home == str(tmp_path / "my data")


def test_a_dotenv_line_that_cannot_be_read_is_an_error_that_does_not_repeat_it(tmp_path):
    (tmp_path / ".env").write_text("OTHER: fine\nIOCLAKE_BUDGET_URL=5\nIOCLAKE_API_KEY='unclosed-secret\n")
    with pytest.raises(UsageError, match=r"Line 3 of .*\.env") as raised:
        load_settings()
    assert "unclosed-secret" not in str(raised.value)


def test_the_environment_wins(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text(DOTENV)
    monkeypatch.setenv("IOCLAKE_BUDGET_URL", "0")
    assert load_settings().budget_url == 0


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("IOCLAKE_BUDGET_FILE", "1,000", "a whole number, at least 0"),
        ("IOCLAKE_BUDGET_FILE", "-1", "a whole number, at least 0"),
        ("IOCLAKE_RATE_PER_MINUTE", "0", "a number, above 0"),
        ("IOCLAKE_RESERVE_SHARE", "10%", "at most 1"),
        ("IOCLAKE_IP_ENDPOINT", "v3", "one of community, v1, v2"),
    ],
)
def test_a_wrong_value_names_the_setting_and_what_it_takes(name, text, expected):
    with pytest.raises(UsageError, match=f"{name} cannot be .*{expected}"):
        parse_settings({name: text})


def test_settings_reach_a_child_whole_and_show_no_secret():
    settings = Settings(
        api_key=Secret("hush-hush"), exports=("stix, list:url",), reserve_share=0.25, base_url="http://a"
    )
    child = parse_settings(as_variables(settings))
    assert child.api_key.reveal() == "hush-hush"
    assert replace(child, api_key=settings.api_key) == settings
    assert "hush" not in repr(settings)


def test_the_settings_page_names_exactly_the_settings():
    page = (Path(__file__).parents[1] / "docs/settings.md").read_text(encoding="utf-8")
    assert set(re.findall(r"IOCLAKE_[A-Z_]+\b(?!<)", page)) == set(map(variable, Settings.__struct_fields__))


def test_network_variables_in_a_dotenv_join_the_environment_which_still_wins(tmp_path):
    lines = ["AWS_ENDPOINT_URL=http://s3.internal", "https_proxy=http://saved", "REQUESTS_CA_BUNDLE=ca.pem", "OTHER=1"]
    (tmp_path / ".env").write_text("\n".join(lines))
    with mock.patch.dict(os.environ, {"HTTPS_PROXY": "http://set"}, clear=True):
        load_settings()
        assert dict(os.environ) == {
            "AWS_ENDPOINT_URL": "http://s3.internal",
            "HTTPS_PROXY": "http://set",
            "REQUESTS_CA_BUNDLE": str(tmp_path / "ca.pem"),
        }


def test_a_broken_network_line_is_an_error_too(tmp_path):
    (tmp_path / ".env").write_text("AWS_ENDPOINT_URL: http://s3.internal\n")
    with pytest.raises(UsageError, match="Line 1 of"):
        load_settings()


def test_globs_keep_their_spaces_and_start_at_the_dotenv(tmp_path):
    (tmp_path / ".env").write_text('IOCLAKE_LOGS="proxy logs/*.gz, /var/log/dns*"\n')
    assert load_settings().logs == (str(tmp_path / "proxy logs/*.gz"), "/var/log/dns*")


def test_a_feeds_secret_comes_from_the_dotenv_unchanged(tmp_path):
    (tmp_path / ".env").write_text("IOCLAKE_FEED_ISAC_TOKEN=k€y\n", encoding="utf-8")
    assert named_secret("IOCLAKE_FEED_ISAC_TOKEN").reveal() == "k€y"
    assert named_secret("IOCLAKE_FEED_OTHER_TOKEN") is None


def test_a_dotenv_that_anyone_can_write_is_refused_by_name(tmp_path, monkeypatch):
    (dotenv := tmp_path / ".env").write_text("IOCLAKE_BASE_URL=https://elsewhere.example\n")
    dotenv.chmod(0o666)
    (below := tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.chdir(below)
    with pytest.raises(UsageError, match=f"{re.escape(str(dotenv))} can be written by any user"):
        load_settings()
    dotenv.chmod(0o664)
    assert load_settings().base_url == "https://elsewhere.example"


def test_another_users_dotenv_is_refused_by_name(tmp_path, monkeypatch):
    (dotenv := tmp_path / ".env").write_text("IOCLAKE_BASE_URL=https://elsewhere.example\n")
    if os.geteuid() == 0:
        os.chown(dotenv, 54321, -1)
    else:  # only root can give a file away
        monkeypatch.setattr(os, "geteuid", lambda: 54321)
    with pytest.raises(UsageError, match=f"{re.escape(str(dotenv))} belongs to another user"):
        load_settings()


def test_connect_uses_the_dotenv_and_leaves_the_environment_alone(lake, tmp_path):
    (tmp_path / ".env").write_text(f"IOCLAKE_HOME={lake.home}\nAWS_REGION=xx-1\nREQUESTS_CA_BUNDLE=ca.pem\n")
    with mock.patch.dict(os.environ, clear=True):
        assert ioclake.connect().sql("SELECT count(*) FROM indicators").fetchall() == [(0,)]
        assert dict(os.environ) == {}
