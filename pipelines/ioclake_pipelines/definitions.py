"""The Dagster code location: `workspace.yaml` points here."""

import dagster as dg

from ioclake_pipelines import build_definitions

# Starting a process for each step costs more than most steps do.
defs = dg.Definitions.merge(build_definitions(), dg.Definitions(executor=dg.in_process_executor))
