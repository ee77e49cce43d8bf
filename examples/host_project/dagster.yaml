# Read when DAGSTER_HOME is this folder.
telemetry:
  enabled: false
