"""Asset checks. Each runs inside its asset's step, on what that step has just done."""

from collections.abc import Collection, Iterator, Sequence

import dagster as dg

from ioclake import calendar
from ioclake.storage.day_records import DayRecord
from ioclake.storage.engine import Connection
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.assets.step_log import StepLog
from ioclake_pipelines.enrichment.drift import recent_drift
from ioclake_pipelines.feeds import gaps, quality

_WARN = dg.AssetCheckSeverity.WARN

COVERAGE = dg.AssetCheckSpec(
    "coverage",
    asset="indicators",
    description=f"Yesterday is loaded, and no gap is within {gaps.URGENT_DAYS} days of being lost.",
)
ANSWER_DRIFT = dg.AssetCheckSpec(
    "answer_drift",
    asset="reports",
    description="The last week's answers can be read, and have no field that is new or of another type.",
)


def package_check_specs(asset: dg.AssetKey) -> list[dg.AssetCheckSpec]:
    descriptions = {
        "reject_share": "Each package that has objects yields listings, and no unusual share of rejects.",
        "volume": "Each day has between a quarter of, and four times, the median listings of the week before.",
        "stix2_sample": "On a sample of each package, the OASIS grammar finds the same values as our reader.",
    }
    return [dg.AssetCheckSpec(name, asset=asset, description=text) for name, text in descriptions.items()]


def package_checks(
    warehouse: Warehouse,
    step: StepLog,
    asset: dg.AssetKey,
    records: Sequence[DayRecord],
    selected: Collection[dg.AssetCheckKey],
) -> Iterator[dg.AssetCheckResult]:
    from ioclake_pipelines.feeds.stix.conformance import check_sample

    findings: dict[str, list[str]] = {"reject_share": [], "volume": [], "stix2_sample": []}
    sampled = conforming = 0
    for record in records:
        conformance = check_sample(quality.sample_objects(warehouse, record))
        sampled += conformance.sampled
        conforming += conformance.conforming
        volume = quality.unusual_volume(warehouse, record)
        found = record.warnings, [volume] if volume else [], conformance.disagreements
        for sentences, new in zip(findings.values(), found, strict=True):
            sentences += [f"{record.feed} {record.day}: {sentence}" for sentence in new]
    facts: dict[str, dict[str, int]] = {
        "reject_share": {"rejects": sum(record.rejects for record in records)},
        "volume": {"listings": sum(record.listings for record in records)},
        "stix2_sample": {"sampled": sampled, "conforming": conforming},
    }
    for name, sentences in findings.items():
        for sentence in sentences:
            step.warn(sentence)
        if dg.AssetCheckKey(asset, name) in selected:
            yield dg.AssetCheckResult(
                asset_key=asset,
                check_name=name,
                passed=not sentences,
                severity=dg.AssetCheckSeverity.ERROR if name == "stix2_sample" else _WARN,
                metadata={**facts[name], "findings": "\n".join(sentences)},
            )


def check_coverage(warehouse: Warehouse) -> dg.AssetCheckResult:
    missing = gaps.not_loaded(gaps.window(warehouse))
    urgent = gaps.describe_urgent(missing)
    findings = [f"Yesterday's {gap.feed} package is not loaded." for gap in missing if gap.day == calendar.yesterday()]
    findings += [urgent] if urgent else []
    return dg.AssetCheckResult(
        check_name=COVERAGE.name,
        passed=not findings,
        severity=dg.AssetCheckSeverity.ERROR if urgent else _WARN,
        metadata={"gaps": len(missing), "findings": "\n".join(findings)},
    )


def check_drift(connection: Connection) -> dg.AssetCheckResult:
    rows = recent_drift(connection)
    # The vendor's own examples leave fields out, so that alone is counted but passes.
    changed = [f"{api} {field}: {problem} in {count:,}" for api, field, problem, count in rows if problem != "missing"]
    return dg.AssetCheckResult(
        check_name=ANSWER_DRIFT.name,
        passed=not changed,
        severity=_WARN,
        metadata={
            "changed fields": len(changed),
            "missing fields": len(rows) - len(changed),
            "findings": "\n".join(changed[:50]),
        },
    )
