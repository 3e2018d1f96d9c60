"""The Dagster code location. BAREMO_PROJECT names the project's folder. Loading it connects to nothing."""

import os
from pathlib import Path

from pipelines import collect_garbage_rarely
from pipelines.factory import build_definitions
from pipelines.resources import Baremo

collect_garbage_rarely()
defs = build_definitions(Baremo(Path(os.environ.get("BAREMO_PROJECT", ".")).resolve()))
