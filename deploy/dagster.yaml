# Dagster's settings for a cluster: put this in DAGSTER_HOME on the UI's machine and on every worker.
# `make test-all` runs with this very file.
telemetry:
  enabled: false
nux:
  enabled: false
python_logs:
  python_log_level: INFO

storage:
  postgres:
    # postgresql+psycopg2://user:password@host/database. SQLAlchemy's default driver is not installed.
    postgres_url:
      env: DAGSTER_POSTGRES_URL

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker:
      env: DAGSTER_REDIS_URL
    backend:
      env: DAGSTER_REDIS_URL
    default_queue: dagster

concurrency:
  runs:
    # At least the number of worker slots.
    max_concurrent_runs: 10

# A run whose task no worker takes, because the broker lost it, would otherwise hold its days for ever.
run_monitoring:
  enabled: true
  start_timeout_seconds: 1800  # it includes the wait for a free worker

compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
