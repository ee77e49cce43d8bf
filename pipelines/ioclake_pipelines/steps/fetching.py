"""Fetching the feeds that are not the service's."""

from ioclake_pipelines.feeds.other.days import finish_days
from ioclake_pipelines.other_feeds.fetching import fetch
from ioclake_pipelines.other_feeds.state import due, feed_states
from ioclake_pipelines.steps.step import Facts, Step


def other_feeds(step: Step, *, strict: bool = True) -> Facts:
    """Dagster would skip the steps after one that failed, so there a feed's fault is only a warning."""
    report = step.fail if strict else step.warn
    met = len(step.warehouse.damage)
    finish_days(step.warehouse)
    for name in due(step.warehouse, step.settings, failed_too=True):
        fetched = fetch(step.warehouse, step.settings, name)
        for note in fetched.notes:
            step.note(note)
        if fetched.problem:
            report(fetched.problem)
    step.found_damage(step.warehouse.damage[met:])
    return {one.feed: str(one) for one in feed_states(step.warehouse, step.settings)}
