"""Great Expectations, in a process of its own.

Importing it takes seconds and 150 MB. Apart, that can happen on another core while a run does other work.
The process reads one request per line, and ends with its parent, when its input closes.
"""

import gc
import json
import os
import subprocess
import sys
from functools import cache
from typing import NamedTuple

from baremo.errors import Unavailable

Columns = dict[str, list[bool | None]]


class MeanBetween(NamedTuple):
    """The mean of a column must lie within bounds. Nulls are left out."""

    column: str
    lowest: float | None = None
    highest: float | None = None


@cache
def warm_up() -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"GX_ANALYTICS_ENABLED": "false"},
        text=True,
    )


def validate(columns: Columns, expectations: list[MeanBetween]) -> list[tuple[bool, float]]:
    """Whether each expectation holds, and the mean that was observed."""
    process = warm_up()
    assert process.stdin and process.stdout
    try:
        print(json.dumps([columns, expectations]), file=process.stdin, flush=True)
        return [(passed, mean) for passed, mean in json.loads(process.stdout.readline())]
    except OSError, ValueError:
        warm_up.cache_clear()
        raise Unavailable(f"Great Expectations stopped. `python -m {__name__}` shows why it cannot start.") from None


def _serve() -> None:
    gc.disable()  # Imports make no garbage, and collecting during them doubles their time.
    import pandas
    from great_expectations.data_context.data_context.context_factory import get_context
    from great_expectations.expectations.core.expect_column_mean_to_be_between import ExpectColumnMeanToBeBetween

    gc.freeze()
    gc.enable()
    asset = get_context(mode="ephemeral").data_sources.add_pandas("baremo").add_dataframe_asset("new_rows")
    whole_frame = asset.add_batch_definition_whole_dataframe("all")
    for line in sys.stdin:
        columns, expectations = json.loads(line)
        batch = whole_frame.get_batch({"dataframe": pandas.DataFrame(columns, dtype=float)})
        results = [
            batch.validate(ExpectColumnMeanToBeBetween(column=column, min_value=lowest, max_value=highest))
            for column, lowest, highest in expectations
        ]
        print(json.dumps([(bool(r.success), float(r.result["observed_value"])) for r in results]), flush=True)


if __name__ == "__main__":
    _serve()
