"""The order in which `ioclake run` and `ioclake import` launch the jobs. The daemon's schedules keep the same."""

from datetime import date
from pathlib import Path

from ioclake.sources.feeds import Feed
from ioclake_pipelines.assets import sightings
from ioclake_pipelines.assets.in_process import Runs
from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.feeds.load import check_import
from ioclake_pipelines.feeds.records import read_record
from ioclake_pipelines.operations.health import alert_health
from ioclake_pipelines.service.transport import ServiceUnusable


def daily_run(runs: Runs, first: date | None, last: date | None, *, enrich: bool, refetch: bool) -> None:
    warehouse, settings, watcher = runs.warehouse, runs.settings, runs.watcher
    if wanted := gaps.wanted(warehouse, settings, first, last, refetch=refetch):
        runs.load(wanted, refetch=refetch)
    for line in gaps.summary(warehouse, first, last):
        watcher.note(line)
    try:
        gaps.check_base_url(warehouse, settings, first, last)
    except ServiceUnusable as error:
        watcher.failure(error)
    if sightings.has_work(warehouse, settings):
        runs.hunt()
    if enrich and not runs.halted:
        runs.enrich()
    else:
        runs.publish()
    for reason in alert_health(warehouse, settings).reasons:
        if reason.text not in map(str, watcher.failures):
            watcher.note(f"Warning: {reason.text}")


def import_package(runs: Runs, file: Path, feed: Feed, day: date, *, replace: bool) -> None:
    check_import(runs.warehouse, feed, day, replace)
    runs.load([read_record(runs.warehouse, feed, day)], import_file=str(file.resolve()))
    if not runs.watcher.failures:
        one = read_record(runs.warehouse, feed, day)
        runs.watcher.note(f"{feed} {day}: {one.objects:,} objects, {one.listings:,} listings, {one.rejects:,} rejects.")
    runs.publish()
