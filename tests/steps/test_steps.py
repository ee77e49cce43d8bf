"""The steps and the commands' way of running them, without Dagster."""

from datetime import timedelta

import pytest

from ioclake.settings import Secret
from ioclake_pipelines.alerts.webhook import send_alert
from ioclake_pipelines.steps import journal, loading, publishing
from ioclake_pipelines.steps.command import command
from ioclake_pipelines.steps.step import Listener, Step
from tests.days import hold, serve
from tests.lake import ago, indicator
from tests.webhook import webhook


def load(lake, *ages, **options):
    step = Step(lake.warehouse, lake.settings)
    return step, list(loading.load_days(step, [("url", ago(age)) for age in ages], **options))


def test_a_days_outcome_says_whether_it_was_held_unchanged_new_or_set_aside(lake, sim):
    hold(lake.configure(sim), sim, dict.fromkeys(map(ago, (2, 3, 4)), 20))
    _, (held,) = load(lake, 2)
    assert (held.outcome[:12], "refetch_feeds" in held.outcome, sim.count()) == ("Already held", True, 3)
    serve(sim, ago(3), 21)
    serve(sim, ago(4), 0)
    step, (unchanged, new, emptied) = load(lake, 2, 3, 4, refetch=True)
    assert (unchanged.outcome, new.outcome) == ("Downloaded again, and unchanged.", "Downloaded.")
    assert ("was set aside" in emptied.outcome, step.failures) == (True, [])

    sim.fail("unpublished")
    step, loaded = load(lake, 2, 95, refetch=True)
    withdrawn, expired = map(str, step.failures)
    assert (loaded, "that is held stays loaded" in withdrawn, "has expired" in expired) == ([], True, True)


def test_the_checks_notice_volume_and_rejects_and_a_bad_day_stays_flagged(lake, sim):
    def findings():
        return {check.name: check.findings for check in loading.check_packages(step, "url", [])}

    step = Step(lake.warehouse, lake.configure(sim).settings)
    hold(lake, sim, dict.fromkeys(map(ago, (4, 3, 2)), 40))
    assert findings() == {"reject_share": [], "volume": [], "stix2_sample": []}
    odd = [text for n in range(170) for text in (f"http://h{n}.example/", f"[file:hashes.MD5 = '{n}']")]
    lake.load(ago(1), list(map(indicator, odd)))
    hold(lake, sim, {ago(20): 40})
    found = findings()
    assert [name for name, lines in found.items() if lines] == ["reject_share", "volume"]
    assert found["volume"] == [f"url {ago(1)}: It has 170 listings, against a median of 40 in the week before."]


def test_a_wrong_clock_fails_the_step_and_loses_no_day(lake, sim):
    sim.clock_offset = timedelta(hours=5)
    step, loaded = load(lake.configure(sim), 3, 4)
    assert (len(loaded), ["This machine's clock" in str(error) for error in step.failures]) == (2, [True])


def test_a_step_that_crashes_is_reported_and_what_is_stored_is_still_published(lake, sim, monkeypatch):
    monkeypatch.setattr("ioclake_pipelines.steps.enriching.enrich", lambda *_, **__: {}[sim.api_key])
    lake.configure(sim, exports=("list:domain",)).load(ago(1), [indicator("a.example")])
    done = lake.call("enrich")
    assert (done.returncode, "KeyError: '[redacted]'" in done.stderr) == (1, True), done.stderr
    assert [path.read_text() for path in (lake.home / "exports").glob("[!.]*")] == ["a.example\n"]


def test_a_failed_commands_alert_is_kept_until_the_webhook_takes_it(lake):
    def run(url, *failures):
        with command("run", lake.configure(webhook_url=Secret(url)).settings, Listener()) as one, one.step() as step:
            step.fail(*failures)
        return one.journal.failures

    with webhook(500) as (url, _):
        assert "not delivered" in run(url, "The disk is on fire.")[1]
    with webhook() as (url, texts):
        assert run(url) == run(url) == []
    assert ["A run from the command line failed.\nThe disk is on fire." in text for text in texts] == [True]


def test_an_interrupted_command_leaves_a_journal_and_only_the_last_are_kept(lake, monkeypatch):
    monkeypatch.setattr(journal, "KEPT", 2)
    for name in ("first", "second", "third"):
        with pytest.raises(KeyboardInterrupt), command(name, lake.settings, Listener()) as one:
            one.do(journal.Work("exports"))
            raise KeyboardInterrupt
    kept = [journal.read_journal(lake.warehouse, key) for key in journal.journal_keys(lake.warehouse)]
    assert [(one.command, one.failures) for one in kept] == [
        (name, ["The command was interrupted."]) for name in ("second", "third")
    ]


def test_exports_say_when_none_is_configured(lake):
    assert "names no format" in publishing.exports(Step(lake.warehouse, lake.settings))["outcome"]


def test_text_in_an_alert_cannot_mention_or_link(lake):
    with webhook() as (url, texts):
        send_alert(lake.configure(webhook_url=Secret(url)).settings, "<!channel> & <http://a.example|here>")
    assert texts[0].endswith("&lt;!channel&gt; &amp; &lt;http://a.example|here&gt;")
