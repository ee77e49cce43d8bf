"""The daily assets: each feed's package, and the tables parsed from it.

Both are one step that takes several days. Dagster's own outputs would mark all days of a run alike, and one failed
download would skip the parsing of all. So the step reports each day as it finishes, and fails only at its end.
"""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import dagster as dg

from ioclake import calendar
from ioclake.catalog.feeds import LISTINGS
from ioclake.sources.feeds import Feed
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import RawFile
from ioclake_pipelines.assets.checks import package_check_specs, package_checks
from ioclake_pipelines.assets.resources import Site
from ioclake_pipelines.assets.step_log import StepLog, columns_of, step_log
from ioclake_pipelines.feeds import load
from ioclake_pipelines.feeds.gaps import DAYS_PER_RUN
from ioclake_pipelines.service.feeds import DownloadFailed, Unpublished


class FeedConfig(dg.Config):
    refetch: bool = False
    """Download days that are held too, as new revisions."""
    import_file: str | None = None
    """Take the package from this file, and not from the service."""


def feed_keys(feed: Feed) -> tuple[dg.AssetKey, dg.AssetKey]:
    return dg.AssetKey(f"raw_{feed}_feed"), dg.AssetKey(f"{feed}_listings")


def feed_assets(feed: Feed, partitions: dg.DailyPartitionsDefinition) -> dg.AssetsDefinition:
    raw, listings = feed_keys(feed)

    @dg.multi_asset(
        name=f"{feed}_feed",
        specs=[
            dg.AssetSpec(
                raw,
                description=f"One ZIP per UTC day of the {feed} feed, exactly as the service sent it.",
                kinds={"file"},
                skippable=True,
            ),
            dg.AssetSpec(
                listings,
                deps=[raw],
                description=f"One row per day, STIX indicator and value of the {feed} feed.",
                kinds={"parquet"},
                metadata=columns_of(LISTINGS),
                skippable=True,
            ),
        ],
        check_specs=package_check_specs(listings),
        group_name="feeds",
        partitions_def=partitions,
        backfill_policy=dg.BackfillPolicy.multi_run(DAYS_PER_RUN),
        can_subset=True,
    )
    def assets(
        context: dg.AssetExecutionContext, config: FeedConfig, site: dg.ResourceParam[Site]
    ) -> Iterator[dg.AssetMaterialization | dg.AssetCheckResult]:
        with step_log(context, site) as step:
            loaded = []
            for day in map(date.fromisoformat, context.partition_keys):
                package = record = None
                with load.day_lock(site.warehouse, feed, day):
                    if raw in context.selected_asset_keys:
                        package = _fetch(site, step, config, feed, day)
                    if listings in context.selected_asset_keys:
                        record = _parse(site, step, feed, day, package)
                if package:
                    yield dg.AssetMaterialization(raw, partition=str(day), metadata=_package_facts(site, package))
                if record:
                    loaded.append(record)
                    yield dg.AssetMaterialization(listings, partition=str(day), metadata=_counts(record))
                step.advance()
            if loaded:
                yield from package_checks(site.warehouse, step, listings, loaded, context.selected_asset_check_keys)

    return assets


def _fetch(site: Site, step: StepLog, config: FeedConfig, feed: Feed, day: date) -> RawFile | None:
    if config.import_file:
        return load.import_day(site.warehouse, feed, day, Path(config.import_file))
    if calendar.window_start() <= day < calendar.today():
        try:
            return load.download_day(site.warehouse, site.feeds, feed, day, again=config.refetch)
        except Unpublished as error:
            step.note(f"{feed} {day}: {error}")
        except DownloadFailed as error:
            step.fail(f"{feed} {day}: {error}")
        return None
    held = load.revisions(site.warehouse, feed, day)
    if not held:
        step.note(f"{feed} {day}: The service keeps a day for {calendar.WINDOW_DAYS} days, so this one has expired.")
    return held[-1] if held else None


def _parse(site: Site, step: StepLog, feed: Feed, day: date, package: RawFile | None) -> DayRecord | None:
    record = load.parse_day(site.warehouse, feed, day)
    if package and package.key in record.unreadable:
        kept = " The earlier revision stays loaded." if record.revision else ""
        step.fail(f"{feed} {day}: {record.unreadable[package.key]} The package is kept in raw/.{kept}")
    elif record.unreadable and not record.revision and not record.error:
        step.fail(f"{feed} {day}: {record.problem}")
    return record if record.revision else None


def _package_facts(site: Site, package: RawFile) -> dict[str, str | int]:
    entries = site.warehouse.store.list(package.key.rpartition("/")[0] + "/")
    size = next(entry.size for entry in entries if entry.key == package.key)
    return {"bytes": size, "source": package.label, "sha256": package.sha256}


def _counts(record: DayRecord) -> dict[str, int]:
    return {"dagster/partition_row_count": record.listings, "objects": record.objects, "rejects": record.rejects}
