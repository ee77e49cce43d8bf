"""The daily assets: each feed's package, and the tables parsed from it.

Both are one step, and selecting either makes both: a package is of no use unparsed, and listings need their package.
A step may take several days. Dagster's own outputs would mark them all alike, so the step reports each day as it
finishes, and fails only at its end.
"""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from ioclake.catalog.feeds import LISTINGS
from ioclake.errors import UsageError
from ioclake.sources.feeds import Feed
from ioclake.storage.day_records import DayRecord
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.assets.checks import check_result, correct_later_run, evaluation, package_check_specs
from ioclake_pipelines.assets.jobs import Job, feed_asset_names
from ioclake_pipelines.assets.mount import SERVICE, Mount
from ioclake_pipelines.assets.step import Event, columns_of, dagster_step
from ioclake_pipelines.feeds.packages import loaded_package
from ioclake_pipelines.feeds.records import read_record
from ioclake_pipelines.feeds.stix import READER_VERSION
from ioclake_pipelines.steps.loading import check_packages, load_days

_RAW_VERSION = "1"
_DATA_VERSION = "dagster/data_version"


class FeedConfig(dg.Config):
    refetch: bool = Field(False, description="Download days that are held too, as the job refetch_feeds does.")
    import_file: str | None = Field(None, description="Take the package from this file, and not from the service.")


def feed_assets(mount: Mount, feed: Feed, partitions: dg.DailyPartitionsDefinition) -> dg.AssetsDefinition:
    raw, listings = feed_asset_names(feed)

    @mount.assets(
        f"{feed}_feed",
        mount.spec(
            raw,
            group="feeds",
            description=f"One ZIP per UTC day of the {feed} feed, exactly as the service sent it.",
            kinds={"file"},
            code_version=_RAW_VERSION,
        ),
        mount.spec(
            listings,
            group="feeds",
            deps=[raw],
            description=f"One row per day, STIX indicator and value of the {feed} feed.",
            kinds={"parquet"},
            metadata=columns_of(LISTINGS),
            code_version=str(READER_VERSION),
        ),
        check_specs=package_check_specs(mount.key(listings)),
        partitions_def=partitions,
        # A backfill counts runs, so only with one day each are its counts true. The sensor asks for ranges.
        backfill_policy=dg.BackfillPolicy.multi_run(1),
        secrets=[SERVICE],
        pool=mount.name("ioclake_feeds"),
    )
    def assets(context: dg.AssetExecutionContext, config: FeedConfig) -> Iterator[Event]:
        with dagster_step(context, mount) as step:
            loaded = []
            with step.attempt():
                days = [(feed, day) for day in _days(context, config)]
                refetch = config.refetch or context.job_name == mount.name(Job.REFETCH)
                file = Path(config.import_file) if config.import_file else None
                for one in load_days(step, days, refetch=refetch, import_file=file):
                    loaded.append(one)
                    record = read_record(step.warehouse, feed, one.day)
                    for event in day_events(mount, step.warehouse, record, one.outcome):
                        yield _reported(context, event)
            # Whatever failed: Dagster shows a check that was planned and did not run as failed.
            for check in check_packages(step, feed, loaded):
                if dg.AssetCheckKey(mount.key(listings), check.name) in context.selected_asset_check_keys:
                    yield check_result(mount.key(listings), check)
                    correct_later_run(context.instance, evaluation(mount.key(listings), check))

    return assets


def _days(context: dg.AssetExecutionContext, config: FeedConfig) -> list[date]:
    if not context.selected_asset_keys:
        return []
    if not (context.has_partition_key or context.has_partition_key_range):
        raise UsageError("No day was chosen. Launch the job with a partition.")
    days = [date.fromisoformat(key) for key in context.partition_keys]
    if config.import_file and not (len(days) == 1 and Path(config.import_file).is_file()):
        raise UsageError(f"import_file takes one day, and a file on the machine that runs it: {config.import_file}")
    return days


def _reported(context: dg.AssetExecutionContext, event: dg.AssetMaterialization) -> Event:
    """An output where there can be one, since a later step of the same run is skipped without it."""
    if len(context.partition_keys) > 1 or event.asset_key not in context.selected_asset_keys:
        return event
    version = dg.DataVersion((event.tags or {})[_DATA_VERSION])
    return dg.MaterializeResult(asset_key=event.asset_key, metadata=event.metadata, data_version=version)


def day_events(mount: Mount, warehouse: Warehouse, record: DayRecord, words: str) -> list[dg.AssetMaterialization]:
    """Those of a loaded day, with the versions that Dagster would have put on outputs."""
    raw, listings = map(mount.key, feed_asset_names(record.feed))
    if not (package := loaded_package(record)):
        return []
    entry = warehouse.store.stat([package.key]).get(package.key)
    facts: dict[str, Any] = {
        "outcome": words,
        "source": package.label,
        "stored": dg.MetadataValue.timestamp(package.stored_at),
        "sha256": package.sha256,
        "bytes": entry.size if entry else None,
    }
    counts = {"dagster/partition_row_count": record.listings, "objects": record.objects, "rejects": record.rejects}
    versions = {
        "dagster/code_version": str(record.reader_version),
        _DATA_VERSION: f"{package.sha256}-{record.reader_version}",
        f"dagster/input_data_version/{raw.to_user_string()}": package.sha256,
        f"dagster/input_event_pointer/{raw.to_user_string()}": "NULL",
    }
    raw_versions = {"dagster/code_version": _RAW_VERSION, _DATA_VERSION: package.sha256}
    day = str(record.day)
    return [
        dg.AssetMaterialization(raw, partition=day, metadata=facts, tags=raw_versions),
        dg.AssetMaterialization(listings, partition=day, metadata={"outcome": words, **counts}, tags=versions),
    ]
