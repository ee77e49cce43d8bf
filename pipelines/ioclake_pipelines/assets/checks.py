"""Asset checks. Each runs in its asset's step, also when that fails, and judges the warehouse, not only that run."""

from collections.abc import Collection, Iterator
from datetime import date

import dagster as dg

from ioclake import calendar
from ioclake.catalog.views import open_views
from ioclake.settings import Settings
from ioclake.sources.feeds import Feed
from ioclake.storage.warehouse import Warehouse
from ioclake_pipelines.assets.step_log import StepLog
from ioclake_pipelines.enrichment.drift import recent_drift
from ioclake_pipelines.operations.health import assess
from ioclake_pipelines.publish.health import known_damage

_WARN, _ERROR = dg.AssetCheckSeverity.WARN, dg.AssetCheckSeverity.ERROR
_MOST_FINDINGS = 50
_PACKAGE_CHECKS = {
    "reject_share": "Each package that has objects yields listings, and no unusual share of rejects.",
    "volume": "Each day has between a quarter of, and four times, the median listings of the week before.",
    "stix2_sample": "On a sample of each package, the OASIS grammar finds the same values as our reader.",
}


def package_check_specs(asset: dg.AssetKey) -> list[dg.AssetCheckSpec]:
    scope = f"It covers every package stored in the last {calendar.WINDOW_DAYS} days."
    return [
        dg.AssetCheckSpec(name, asset=asset, description=f"{text} {scope}") for name, text in _PACKAGE_CHECKS.items()
    ]


def check_packages(
    step: StepLog, feed: Feed, asset: dg.AssetKey, new: Collection[date]
) -> Iterator[dg.AssetCheckResult]:
    """Only what is found in the `new` days is also a warning in the log."""
    from ioclake_pipelines.feeds.findings import package_findings  # stix2 is slow to import

    # Held until Dagster has the results, so that of two runs at once, the one that saw more reports last.
    with step.warehouse.store.lock(f"checks-{feed}"):
        for name, findings in package_findings(step.warehouse, feed).items():
            lines = []
            for day, sentences in reversed(findings.by_day.items()):
                lines.append(f"{feed} {day}: {' '.join(sentences)}")
                if day in new:
                    step.warn(lines[-1])
            if dg.AssetCheckKey(asset, name) in step.context.selected_asset_check_keys:
                result = _result(name, lines, _ERROR if name == "stix2_sample" else _WARN, findings.counts, asset)
                yield result
                _correct_later_run(step.context.instance, dg.AssetCheckKey(asset, name), result)


def _correct_later_run(instance: dg.DagsterInstance, key: dg.AssetCheckKey, result: dg.AssetCheckResult) -> None:
    """Dagster shows the result of the run that was launched last, which may have ended before this one."""
    shown = instance.get_latest_asset_check_evaluation_record(key)
    if shown and shown.status.value == ("FAILED" if result.passed else "SUCCEEDED"):
        instance.report_runless_asset_event(
            dg.AssetCheckEvaluation(
                asset_key=key.asset_key,
                check_name=key.name,
                passed=result.passed,
                metadata=result.metadata,
                severity=result.severity,
            )
        )


def coverage_spec(asset: dg.AssetKey) -> dg.AssetCheckSpec:
    return dg.AssetCheckSpec("coverage", asset=asset, description="No person is needed, as `ioclake status` judges it.")


def check_coverage(warehouse: Warehouse, settings: Settings, *, publishing: bool) -> dg.AssetCheckResult:
    health = assess(warehouse, settings, publishing=publishing)
    severity = _WARN if all(reason.code == "late" for reason in health.reasons) else _ERROR
    return _result("coverage", [reason.text for reason in health.reasons], severity, {"gaps": len(health.gaps)})


def damage_spec(asset: dg.AssetKey) -> dg.AssetCheckSpec:
    text = "Today's slice of `ioclake verify` found no damage, and none that was found earlier remains."
    return dg.AssetCheckSpec("undamaged", asset=asset, description=text)


def check_damage(step: StepLog) -> dg.AssetCheckResult:
    return _result("undamaged", step.damage or known_damage(step.warehouse), _ERROR, {})


def drift_spec(asset: dg.AssetKey) -> dg.AssetCheckSpec:
    text = "The last week's answers can be read, and have no field that is new or of another type."
    return dg.AssetCheckSpec("answer_drift", asset=asset, description=text)


def check_drift(warehouse: Warehouse, settings: Settings) -> dg.AssetCheckResult:
    with open_views(warehouse, settings, ["answer_drift"]) as connection:
        rows = recent_drift(connection)
    # The vendor's own examples leave fields out, so that alone is counted but passes.
    changed = [f"{api} {field}: {problem} in {count:,}" for api, field, problem, count in rows if problem != "missing"]
    counts = {"changed fields": len(changed), "missing fields": len(rows) - len(changed)}
    return _result("answer_drift", changed, _WARN, counts)


def _result(
    name: str,
    lines: list[str],
    severity: dg.AssetCheckSeverity,
    counts: dict[str, int],
    asset: dg.AssetKey | None = None,
) -> dg.AssetCheckResult:
    more = [f"and {len(lines) - _MOST_FINDINGS:,} more"] if len(lines) > _MOST_FINDINGS else []
    metadata: dict[str, int | str] = {**counts, "findings": "\n".join(lines[:_MOST_FINDINGS] + more)}
    return dg.AssetCheckResult(asset_key=asset, check_name=name, passed=not lines, severity=severity, metadata=metadata)
