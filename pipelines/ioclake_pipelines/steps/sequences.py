"""The order of the steps in `ioclake run` and `ioclake import`. The daemon's schedules keep the same."""

from datetime import date
from pathlib import Path

from ioclake.sources.feeds import Feed
from ioclake_pipelines.feeds import gaps
from ioclake_pipelines.feeds.load import check_import
from ioclake_pipelines.feeds.records import read_record
from ioclake_pipelines.operations.health import assess, tell_health
from ioclake_pipelines.other_feeds.deleting import keep_markings
from ioclake_pipelines.sightings.last_pass import has_logs_to_hunt
from ioclake_pipelines.steps.command import Command
from ioclake_pipelines.steps.journal import Work


def daily_run(command: Command, first: date | None, last: date | None, *, enrich: bool, refetch: bool) -> None:
    warehouse, settings = command.warehouse, command.settings
    if wanted := gaps.wanted(warehouse, settings, first, last, refetch=refetch):
        command.load(wanted, refetch=refetch)
    with command.step() as step:
        for line in gaps.summary(warehouse, first, last, settings):
            step.note(line)
        gaps.check_base_url(warehouse, settings, first, last)
    command.do(Work("other_feeds"))
    if has_logs_to_hunt(warehouse, settings):
        command.hunt()
    if enrich and not command.halted:
        command.enrich()
    else:
        command.publish()
    with command.step() as step:
        health = assess(warehouse, settings)
        for reason in health.reasons:
            if reason.text not in command.journal.failures:
                step.warn(reason.text)
        tell_health(warehouse, settings, health)


def import_package(command: Command, file: Path, feed: Feed, day: date, *, replace: bool) -> None:
    check_import(command.warehouse, feed, day, file, replace)
    if replace:
        keep_markings(command.warehouse, command.settings, feed, day)
    command.load([read_record(command.warehouse, feed, day)], import_file=str(file.resolve()))
    if not command.failures:
        one = read_record(command.warehouse, feed, day)
        command.say(
            "info", f"{feed} {day}: {one.objects:,} objects, {one.listings:,} listings, {one.rejects:,} rejects."
        )
    command.publish()
