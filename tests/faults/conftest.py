import os
import random
import shutil
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.faults.rig import Rig

pytest.register_assert_rewrite("tests.faults.audit")
# `make faults SEEDS="7 8"` tries other moments.
SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "1 2").split()]


@contextmanager
def _a_rig():
    folder = Path(tempfile.mkdtemp(prefix="baremo-test-")).resolve()
    with closing(Rig(folder)) as rig:
        yield rig
    shutil.rmtree(folder)


@pytest.fixture
def new_rig():
    """A project on which nothing has run."""
    with _a_rig() as rig:
        yield rig


@pytest.fixture(scope="module")
def built_rig():
    with _a_rig() as rig:
        rig.start("run", rig.new_file(5)).ends()
        yield rig


@pytest.fixture(params=SEEDS)
def rig(built_rig, request):
    """One whose marts exist. A module's tests share it, so each audit covers the earlier faults too."""
    built_rig.chance = random.Random(request.node.name)
    yield built_rig
    built_rig.calm_down()
