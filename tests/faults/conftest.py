import os
import random
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.faults.rig import Rig

pytest.register_assert_rewrite("tests.faults.audit")
# `make faults SEEDS="7 8"` tries other moments.
SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "1 2").split()]


@pytest.fixture
def new_rig():
    """A project on which nothing has run."""
    folder = Path(tempfile.mkdtemp(prefix="baremo-test-")).resolve()
    rig = Rig(folder)
    yield rig
    rig.close()
    shutil.rmtree(folder)


@pytest.fixture(params=SEEDS)
def rig(new_rig, request):
    """One whose marts exist."""
    new_rig.chance = random.Random(request.node.name)
    new_rig.start("run", new_rig.new_file(5)).ends()
    return new_rig
