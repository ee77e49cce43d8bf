"""Asset checks. Each runs inside its asset's step, on what that step has just done."""

from collections.abc import Collection, Iterator, Sequence

import dagster as dg

from ioclake import days
from ioclake.engine import Connection
from ioclake.records import DayRecord
from ioclake.tables.declaration import sql_text
from ioclake.warehouse import Warehouse
from ioclake_pipelines import coverage, quality
from ioclake_pipelines.assets.reporting import Step

_WARN = dg.AssetCheckSeverity.WARN

COVERAGE = dg.AssetCheckSpec(
    "coverage",
    asset="indicators",
    description=f"Yesterday is loaded, and no gap is within {coverage.URGENT_DAYS} days of being lost.",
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
    step: Step,
    asset: dg.AssetKey,
    records: Sequence[DayRecord],
    selected: Collection[dg.AssetCheckKey],
) -> Iterator[dg.AssetCheckResult]:
    from ioclake_pipelines.stix.conformance import check_sample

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
    gaps = coverage.gaps(coverage.window(warehouse))
    urgent = coverage.describe_urgent(gaps)
    findings = [f"Yesterday's {gap.feed} package is not loaded." for gap in gaps if gap.day == days.yesterday()]
    findings += [urgent] if urgent else []
    return dg.AssetCheckResult(
        check_name=COVERAGE.name,
        passed=not findings,
        severity=dg.AssetCheckSeverity.ERROR if urgent else _WARN,
        metadata={"gaps": len(gaps), "findings": "\n".join(findings)},
    )


def check_drift(connection: Connection) -> dg.AssetCheckResult:
    rows = connection.execute(sql_text("pipeline/recent_drift")).fetchall()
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
