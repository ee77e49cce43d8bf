"""Loading days of the service's feeds, and checking their packages."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from datetime import date
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ioclake import calendar
from ioclake.sources.feeds import Feed
from ioclake_pipelines.feeds.load import DayResult, Outcome, load_day
from ioclake_pipelines.operations.synthetic import keep_synthetic_apart
from ioclake_pipelines.service.clock import judge_clock
from ioclake_pipelines.service.feeds import FeedClient
from ioclake_pipelines.steps.step import Check, Step


class Loaded(NamedTuple):
    feed: Feed
    day: date
    outcome: str
    """What was done, in a sentence."""
    changed: bool


def load_days(
    step: Step, days: Iterable[tuple[Feed, date]], *, refetch: bool = False, import_file: Path | None = None
) -> Iterator[Loaded]:
    """Each day that loads, as it does. A bad day fails alone, and a refusal stops only its own feed."""

    @cache
    def client() -> FeedClient:
        """One for all days, since it stops backing off in an outage. Held days and imports need none."""
        keep_synthetic_apart(step.warehouse, step.settings)
        return FeedClient(step.settings)

    stopped: set[Feed] = set()
    for feed, day in days:
        if feed in stopped:
            continue
        result = None
        with step.attempt():
            result = load_day(
                step.warehouse, step.settings, feed, day, client=client, refetch=refetch, import_file=import_file
            )
        if result is None:
            stopped.add(feed)
            continue
        if _succeeded(step, result, refetch):
            outcome = "Imported." if import_file else _outcome(result)
            step.listener.say("debug", f"{feed} {day}: {outcome}")
            yield Loaded(feed, day, outcome, result.outcome == Outcome.LOADED)
        step.listener.advance()
    if client.cache_info().currsize:
        with closing(client()) as used:
            if wrong_clock := judge_clock(step.warehouse, used.transport.clock_offset):
                step.fail(str(wrong_clock))  # as text, since the service can still be used


def _succeeded(step: Step, result: DayResult, refetch: bool) -> bool:
    name, said = f"{result.record.feed} {result.record.day}", "\n".join(result.messages)
    if result.outcome == Outcome.UNPUBLISHED:
        step.wait(said or f"{name}: {result.record.problem}")
    elif refetch and result.record.revision and not result.fetched:
        cause = said or f"{name}: The service keeps a day for {calendar.WINDOW_DAYS} days, so it has expired."
        step.fail(f"{cause} It was not fetched again, and the package that is held stays loaded.")
    elif result.outcome in (Outcome.FAILED, Outcome.EXPIRED):
        step.fail(said)
    else:
        for message in result.messages:
            (step.warn if result.outcome == Outcome.SET_ASIDE else step.note)(message)
        return True
    return False


def _outcome(result: DayResult) -> str:
    if not result.fetched:
        return "Already held, so nothing was downloaded. To fetch it again, run the job refetch_feeds."
    if result.outcome == Outcome.SET_ASIDE:
        return "Downloaded again, but the new package is empty or thin, and was set aside. What was held stays loaded."
    return "Downloaded." if result.outcome == Outcome.LOADED else "Downloaded again, and unchanged."


def check_packages(step: Step, feed: Feed, loaded: Collection[Loaded]) -> Iterator[Check]:
    """Of all the feed's recent packages. What is found in those that have just changed is also a warning."""
    from ioclake_pipelines.feeds.findings import package_findings  # stix2 is slow to import

    new = {one.day for one in loaded if one.feed == feed and one.changed}
    # Held until the caller has the results, so that of two runs at once, the one that saw more reports last.
    with step.warehouse.store.lock(f"checks-{feed}"):
        for name, findings in package_findings(step.warehouse, feed).items():
            lines = {day: f"{feed} {day}: {' '.join(said)}" for day, said in reversed(findings.by_day.items())}
            for day in sorted(new & lines.keys()):
                step.warn(lines[day])
            yield Check(name, list(lines.values()), findings.counts, grave=name == "stix2_sample")
