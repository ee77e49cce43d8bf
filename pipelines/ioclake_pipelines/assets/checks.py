"""Asset checks. Each runs in its asset's step, also when that fails, and judges the warehouse, not only that run."""

from collections.abc import Callable
from typing import Any

import dagster as dg

from ioclake import calendar
from ioclake.catalog.views import open_views
from ioclake_pipelines.enrichment.reports import recent_drift
from ioclake_pipelines.operations.health import assess
from ioclake_pipelines.other_feeds.state import feed_problems
from ioclake_pipelines.publish.inspection import known_damage
from ioclake_pipelines.steps.step import Check, Step

Judge = Callable[[Step, bool], Check]
"""A check, named and described as its function is. It is told whether its asset was made in the same step."""
_MOST_FINDINGS = 50
_PACKAGE_CHECKS = {
    "reject_share": "Fails when a package has objects but no listing, or an unusual share of rejects.",
    "volume": "Fails when a day has under a quarter of, or over four times, the median listings of the week before.",
    "stix2_sample": "Fails when the OASIS grammar and our reader disagree on a value, in a sample of a package.",
}


def package_check_specs(asset: dg.AssetKey) -> list[dg.AssetCheckSpec]:
    scope = f"It covers every package stored in the last {calendar.WINDOW_DAYS} days."
    return [
        dg.AssetCheckSpec(name, asset=asset, description=f"{text} {scope}") for name, text in _PACKAGE_CHECKS.items()
    ]


def correct_later_run(instance: dg.DagsterInstance, found: dg.AssetCheckEvaluation) -> None:
    """Dagster shows the result of the run that was launched last, which may have ended before this one."""
    shown = instance.get_latest_asset_check_evaluation_record(found.asset_check_key)
    if shown and shown.status.value == ("FAILED" if found.passed else "SUCCEEDED"):
        instance.report_runless_asset_event(found)


def fetched(step: Step, _: bool) -> Check:
    """Fails when a feed failed, is doubted or is late."""
    return Check("fetched", feed_problems(step.warehouse, step.settings), {})


def coverage(step: Step, publishing: bool) -> Check:
    """Fails when `ioclake status` asks for a person: a day is late, doubted or about to expire, for example."""
    health = assess(step.warehouse, step.settings, publishing=publishing)
    grave = any(reason.code != "late" for reason in health.reasons)
    return Check("coverage", [reason.text for reason in health.reasons], {"gaps": len(health.gaps)}, grave)


def undamaged(step: Step, _: bool) -> Check:
    """Fails when today's slice of `ioclake verify` finds damage, or some that was found earlier remains."""
    return Check("undamaged", step.damage or known_damage(step.warehouse), {}, grave=True)


def answer_drift(step: Step, _: bool) -> Check:
    """Fails when an answer of the last week cannot be read, or has a field that is new or of another type."""
    with open_views(step.warehouse, step.settings, ["answer_drift"]) as connection:
        rows = recent_drift(connection)
    # The vendor's own examples leave fields out, so that alone is counted but passes.
    changed = [f"{api} {field}: {problem} in {count:,}" for api, field, problem, count in rows if problem != "missing"]
    return Check("answer_drift", changed, {"changed fields": len(changed), "missing fields": len(rows) - len(changed)})


def check_result(asset: dg.AssetKey, check: Check) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(**_fields(asset, check))


def evaluation(asset: dg.AssetKey, check: Check) -> dg.AssetCheckEvaluation:
    """The same, as Dagster takes it from outside the check's own step."""
    return dg.AssetCheckEvaluation(**_fields(asset, check))


def _fields(asset: dg.AssetKey, check: Check) -> dict[str, Any]:
    lines = check.findings
    more = [f"and {len(lines) - _MOST_FINDINGS:,} more"] if len(lines) > _MOST_FINDINGS else []
    return {
        "asset_key": asset,
        "check_name": check.name,
        "passed": not lines,
        "severity": dg.AssetCheckSeverity.ERROR if check.grave else dg.AssetCheckSeverity.WARN,
        "metadata": {**check.counts, "findings": "\n".join(lines[:_MOST_FINDINGS] + more)},
    }
