# The Dagster instance of `baremo run` and `baremo up`. It is copied to the project's .baremo/dagster/.
storage:
  postgres:
    postgres_url: {env: BAREMO_DAGSTER_URL}

run_queue:
  max_concurrent_runs: 4
  dequeue_interval_seconds: 1

run_monitoring:
  enabled: true
  poll_interval_seconds: 15
  # For a run that hangs. `baremo up` fails one that has died, which the default launcher cannot tell.
  max_runtime_seconds: 86400

retention:
  sensor:
    purge_after_days: {skipped: 1, success: 30, failure: 30}
  schedule:
    purge_after_days: 30

# Runs log through Dagster's events. Capturing their output too would keep two files for every run.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

telemetry: {enabled: false}
nux: {enabled: false}
