"""The team's own asset. ioclake has one of this name too, under its prefix."""

import dagster as dg

from ioclake_pipelines import WarehouseResource


@dg.asset(deps=[dg.AssetKey(["intel", "indicators"])], description="How many indicators of each kind are active.")
def indicators(intel_ioclake: WarehouseResource) -> dg.MaterializeResult:
    with intel_ioclake.connect() as connection:
        counts = connection.sql("SELECT kind, count(*) FROM indicators WHERE active GROUP BY kind").fetchall()
    return dg.MaterializeResult(metadata=dict(counts))
