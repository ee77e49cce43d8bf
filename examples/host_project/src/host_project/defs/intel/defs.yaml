type: ioclake_pipelines.IoclakeComponent
attributes:
  key_prefix: intel
  home: intel-data
  settings:
    budget_file: 500
