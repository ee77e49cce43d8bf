load_from:
  - python_module:
      module_name: ioclake_pipelines.definitions
      location_name: ioclake
