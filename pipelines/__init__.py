"""Dagster's assets, checks, sensors and definitions, and the command line."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Imports and loads make millions of objects and few cycles. By default Python collects every 2,000."""
    gc.set_threshold(100_000, 20, 100)
    atexit.register(gc.freeze)  # Or exiting would walk them all once more.
