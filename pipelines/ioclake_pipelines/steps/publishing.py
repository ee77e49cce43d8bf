"""Showing readers what is stored, and writing the standing exports."""

from ioclake.catalog.views import CATALOG
from ioclake.curation.lifetimes import record_lifetimes
from ioclake.exports import refresh_exports
from ioclake_pipelines.alerts.news import alert_watched, announce_sightings
from ioclake_pipelines.feeds.gaps import record_subscriptions
from ioclake_pipelines.feeds.property_names import record_names
from ioclake_pipelines.publish.indicators import publish_catalog, publish_indicators, write_catalog
from ioclake_pipelines.publish.repair import verify_daily
from ioclake_pipelines.steps.step import Facts, Step


def indicators(step: Step) -> None:
    """Bring the views up to date."""
    _note_settings(step)
    step.found_damage(publish_indicators(step.warehouse, step.settings))


def before_long_step(step: Step) -> None:
    """Bring catalog.duckdb up to date too. New feed data is not to wait for a hunt or enrichment, or fail with it."""
    _note_settings(step)
    step.found_damage(write_catalog(step.warehouse, step.settings))


def catalog(step: Step) -> Facts:
    _note_settings(step)
    step.found_damage(publish_catalog(step.warehouse, step.settings))
    step.alert(alert_watched)
    step.alert(announce_sightings)
    step.found_damage(verify_daily(step.warehouse, step.settings))
    return {"path": f"{step.warehouse.store.location}/{CATALOG}"}


def exports(step: Step) -> Facts:
    if not step.settings.exports:
        return {"outcome": "Nothing was exported, since IOCLAKE_EXPORTS names no format."}
    written: Facts = {}
    for name, done in refresh_exports(step.warehouse, step.settings).items():
        step.note(f"Exported {done.written:,} indicators as {name}.")
        written[name] = done.written
    return written


def _note_settings(step: Step) -> None:
    for sentence in [
        *record_lifetimes(step.warehouse, step.settings),
        *record_names(step.warehouse, step.settings),
        *record_subscriptions(step.warehouse, step.settings),
    ]:
        step.note(sentence)
