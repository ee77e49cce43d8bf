# Settings of ioclake's Dagster instance. The copy in a warehouse's dagster/ folder is yours to edit.
telemetry:
  enabled: false
nux:
  enabled: false
python_logs:
  python_log_level: INFO
concurrency:
  runs:
    max_concurrent_runs: 3
# The assets log through Dagster. Capturing standard output too would cost each run more processes and files.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
run_monitoring:
  enabled: true
retention:
  sensor:
    purge_after_days:
      skipped: 7
