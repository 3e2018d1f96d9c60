# Baremo as a Dagster code location. BAREMO_PROJECT names the folder that holds baremo.yaml.
load_from:
  - python_module:
      module_name: pipelines.definitions
      location_name: baremo
