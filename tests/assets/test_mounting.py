"""ioclake beside a host's own definitions."""

import json
import os
import signal
import subprocess
import sys

import dagster as dg
import pytest

from ioclake.errors import UsageError
from ioclake.settings import Secret
from ioclake_pipelines import build_definitions
from ioclake_pipelines.assets import jobs
from tests.assets.deployment import Deployment, cause, hold, made
from tests.daemon import SCRIPTS, back_off, example_project
from tests.lake import Lake, ago, indicator, wait_for
from tests.operations.test_secrets import contents
from tests.webhook import webhook


@dg.asset(name="indicators", group_name="warehouse", automation_condition=dg.AutomationCondition.eager())
def own_indicators():
    return 41


@dg.asset(name="catalog")
def own_catalog(indicators):
    return indicators + 1


@dg.op
def crash():
    raise ValueError("the host's own trouble")


@dg.job(name="publish")
def own_publish():
    crash()


HOST = dg.Definitions(
    assets=[own_indicators, own_catalog],
    jobs=[own_publish, dg.define_asset_job("enrich", dg.AssetSelection.groups("warehouse"))],
    sensors=[dg.AutomationConditionSensorDefinition("heal_gaps", target=dg.AssetSelection.all())],
    resources={"io_manager": dg.mem_io_manager, "warehouse": "the host's"},
    executor=dg.in_process_executor,
)


def test_importing_writes_nothing_and_sets_no_variable(tmp_path):
    script = """if True:
        import os, sys
        import ioclake_pipelines.cli.runs, ioclake_pipelines.steps.sequences
        assert "dagster" not in sys.modules
        import dagster, duckdb, pyarrow
        before = dict(os.environ)
        from ioclake_pipelines import IoclakeComponent, build_definitions, definitions
        dagster.Definitions.validate_loadable(dagster.Definitions.merge(definitions.defs, build_definitions("b")))
        assert dict(os.environ) == before
        assert all(spec.description for spec in definitions.defs.resolve_all_asset_specs())
        automation = [*definitions.defs.schedules, *definitions.defs.sensors]
        assert {one.default_status.value for one in automation} == {"RUNNING"}
    """
    (tmp_path / ".env").write_text("AWS_PROFILE=intel\nIOCLAKE_API_KEY=a-key\n")
    environment = {name: text for name, text in os.environ.items() if not name.startswith("DAGSTER_")}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
    assert list(tmp_path.iterdir()) == [tmp_path / ".env"]


def test_two_warehouses_mount_beside_a_host_and_change_nothing_of_its(lake, sim, tmp_path):
    second = build_definitions("b", home=tmp_path / "second", exports=["list:url"])
    daemon = Deployment(lake.configure(sim), second, HOST, key_prefix="a")
    dg.Definitions.validate_loadable(daemon.definitions)
    assert daemon.definitions.executor is HOST.executor
    assert daemon.definitions.resources["io_manager"] is dg.mem_io_manager
    assert set(made(daemon.execute("enrich"))) == {("indicators", None)}

    assert daemon.load(2, job="a_load_feeds").success
    assert daemon.load(3, job="b_load_feeds").success
    assert [len(daemon.sense(f"{prefix}_refresh_when_settled")) for prefix in "ab"] == [1, 1]
    assert ["list:url" in made(daemon.execute(f"{prefix}_publish"))["exports", None] for prefix in "ab"] == [
        False,
        True,
    ]
    assert daemon.instance.get_materialized_partitions(dg.AssetKey(["a", "url_listings"])) == {str(ago(2))}
    days = "SELECT DISTINCT feed_date FROM listings"
    assert (lake.rows(days), Lake(tmp_path / "second").rows(days)) == ([(ago(2),)], [(ago(3),)])

    (request,) = daemon.schedule("a_daily_enrichment", 19)
    daemon.start("a_enrich", request.tags)
    assert [len(daemon.schedule(f"{prefix}_daily_enrichment", 20)) for prefix in "ab"] == [0, 1]


def test_the_sensors_leave_a_hosts_runs_alone(lake, monkeypatch):
    hold(lake, range(2, 91))
    with webhook() as (url, alerts):
        daemon = Deployment(lake.configure(webhook_url=Secret(url), stall_seconds=10), HOST, key_prefix="a")
        assert not daemon.execute("publish").success
        daemon.sense("a_alert_on_failure")
    assert (alerts, daemon.sense("a_refresh_when_settled")) == ([], [])

    silent = daemon.start("enrich", jobs.span_tags([ago(1)]))
    daemon.instance.report_engine_event("Working.", silent)
    later = daemon.instance.all_logs(silent.run_id)[-1].timestamp + 60
    monkeypatch.setattr("time.time", lambda: later)
    assert [jobs.days_of(request) for request in daemon.sense("a_heal_gaps")] == [[ago(1)]]
    assert not daemon.instance.get_run_by_id(silent.run_id).is_finished


def test_the_key_may_be_absent_or_in_dotenv_or_in_any_variable_and_is_never_stored(lake, sim, tmp_path, monkeypatch):
    lake.configure(sim, api_key=None, feed_token=None).load(ago(5), [indicator("a.example")])
    environment = {name: text for name, text in lake.environment.items() if text}
    monkeypatch.setattr(Lake, "environment", environment)
    daemon = Deployment(lake)
    assert daemon.execute("publish").success
    assert "IOCLAKE_API_KEY is not set" in cause(daemon.load(1))

    (tmp_path / ".env").write_text(f"IOCLAKE_FEED_TOKEN={sim.feed_token}\n")
    assert daemon.load(1).success

    (tmp_path / ".env").unlink()
    daemon = Deployment(lake, HOST, key_prefix="a", feed_token=dg.EnvVar("TEAM_TOKEN"))
    assert daemon.execute("enrich").success  # the host's own needs no token of ours
    monkeypatch.setenv("TEAM_TOKEN", sim.feed_token)
    assert daemon.load(2, job="a_load_feeds").success
    files = [path for path in lake.home.rglob("*") if path.is_file()]
    assert [path for path in files if any(sim.feed_token.encode() in data for data in contents(path))] == []


@pytest.mark.parametrize(
    ("arguments", "sentence"),
    [
        ({"api_key": "in-the-clear"}, 'Give api_key as EnvVar."NAME".'),
        ({"key_prefix": "threat-intel"}, "one word of letters"),
        ({"key_prefix": "1st"}, "start with a letter"),
        ({"key_prefix": "_intel"}, "start with a letter"),
        ({"budget_files": 3}, "Did you mean budget_file"),
        ({"budget_file": -1}, "IOCLAKE_BUDGET_FILE cannot be '-1'"),
        ({"home": dg.EnvVar("NOWHERE")}, "NOWHERE is not set"),
    ],
)
def test_wrong_arguments_are_a_sentence(arguments, sentence):
    with pytest.raises(UsageError, match=sentence) as refused:
        build_definitions(**arguments)
    assert "in-the-clear" not in str(refused.value)


@pytest.mark.system
def test_the_example_project_checks_and_materializes_with_a_process_for_each_step(sim, tmp_path):
    project, environment = example_project(tmp_path, sim)

    def run(*arguments):
        done = subprocess.run(
            [SCRIPTS / "dg", *arguments], cwd=project, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("check", "defs")
    listed = json.loads(run("list", "components", "--json"))["items"]
    assert "ioclake_pipelines.IoclakeComponent" in [one["key"] for one in listed]
    assert not (project / "intel-data").exists()
    run("launch", "--assets", "intel/url_listings,intel/indicators,indicators", "--partition", str(ago(1)))

    with dg.DagsterInstance.from_config(str(project)) as instance:
        counts = instance.get_latest_materialization_event(dg.AssetKey("indicators")).asset_materialization.metadata
        (launched,) = instance.get_runs()
        assert len(instance.all_logs(launched.run_id, of_type=dg.DagsterEventType.STEP_WORKER_STARTED)) == 3
    expected = Lake(project / "intel-data").rows("SELECT kind, count(*) FROM indicators WHERE active GROUP BY kind")
    assert {kind: count.value for kind, count in counts.items()} == dict(expected) != {}
    assert not list(tmp_path.rglob("event.log"))  # where telemetry waits to be sent


@pytest.mark.system
def test_a_hosts_daemon_loads_and_publishes(sim, tmp_path):
    project, environment = example_project(tmp_path, sim)
    lake = Lake(project / "intel-data")
    back_off(lake.configure(sim), but=[ago(2), ago(1)])
    command = [SCRIPTS / "dagster-daemon", "run", "-m", "host_project.definitions"]
    with (
        dg.DagsterInstance.from_config(str(project)) as instance,
        lake.log.open("w") as log,
        subprocess.Popen(
            command, cwd=project, env=environment, stdout=log, stderr=log, start_new_session=True
        ) as daemon,
    ):
        try:
            wait_for(lambda: instance.get_latest_materialization_event(dg.AssetKey(["intel", "catalog"])), 900)
        finally:
            os.killpg(daemon.pid, signal.SIGKILL)
        assert {run.job_name for run in instance.get_runs()} >= {"intel_load_feeds", "intel_publish"}
        assert instance.get_latest_materialization_event(dg.AssetKey("indicators")) is None
    assert lake.rows("SELECT DISTINCT feed_date FROM listings ORDER BY 1") == [(ago(2),), (ago(1),)]
    assert sim.feed_token not in lake.log.read_text()
