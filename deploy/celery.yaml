# For `dagster-celery worker start --config-yaml`. `make test-all` runs with this very file.
execution:
  celery:
    broker:
      env: DAGSTER_REDIS_URL
    backend:
      env: DAGSTER_REDIS_URL
    config_source:
      # A busy worker must not hold runs that an idle one could take, or take them with it when it dies.
      worker_prefetch_multiplier: 1
      worker_disable_prefetch: true
