"""Runs the shipped dbt project, in this process: a new one would cost more than most builds."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
from filelock import FileLock
from psycopg.pq import Conninfo

from baremo.errors import Unavailable
from baremo.text import digest, parse_json
from warehouse.connection import Connection, server_options
from warehouse.tables import MARTS

DBT_PROJECT = Path(__file__).parents[1] / "dbt_project"
_PARSES_KEPT = 10
# dbt would report its use, and take settings from any .env file in or above the working folder.
_ISOLATED = {"DO_NOT_TRACK": "1", "PYTHON_DOTENV_DISABLED": "1"}


class Table(NamedTuple):
    schema: str
    name: str
    follows: str  # The kind of change that it is replaced by.
    empty_without: str | None  # A table of baremo_grading without which it has no rows.


class NodeResult(NamedTuple):
    unique_id: str
    succeeded: bool
    seconds: float
    rows: int | None  # Written by a model, or found at fault by a test.
    message: str


@cache
def project_digest() -> str:
    paths = sorted(path for path in DBT_PROJECT.rglob("*") if path.suffix in (".sql", ".yml"))
    files = [
        (str(path.relative_to(DBT_PROJECT)), path.read_bytes()) for path in paths if "target" not in path.parts[-6:]
    ]
    return digest(files, version("dbt-core"), version("dbt-postgres"))


def mart_names() -> set[str]:
    return {table.name for table in tables() if table.schema == MARTS}


@cache
def tables() -> list[Table]:
    """The marts, and the subtotals that their days are added up from."""
    nodes = parse_json(manifest_path().read_text(encoding="utf-8"))["nodes"].values()
    return [
        Table(node["schema"], node["name"], meta["follows"], meta.get("empty_without"))
        for node in nodes
        if node["resource_type"] == "model" and "follows" in (meta := node["config"]["meta"])
    ]


def manifest_path() -> Path:
    """The parsed project, cached by its content, since the install itself may be read-only."""
    cache_folder = platformdirs.user_cache_path("baremo", ensure_exists=True)
    folder = cache_folder / f"dbt-{digest(project_digest(), str(DBT_PROJECT))}"
    if not folder.exists():
        with FileLock(cache_folder / "dbt.lock"):
            if not folder.exists():
                _prune(cache_folder)
                unfinished = folder.with_suffix(".new")
                shutil.rmtree(unfinished, ignore_errors=True)
                _invoke(["parse"], unfinished, None)
                unfinished.rename(folder)
    return folder / "manifest.json"


def _prune(cache_folder: Path) -> None:
    """Each upgrade leaves a parse behind. Another install that still needs a pruned one parses again."""
    for folder in sorted(cache_folder.glob("dbt-*"), key=lambda path: path.stat().st_mtime)[:-_PARSES_KEPT]:
        shutil.rmtree(folder, ignore_errors=True)


def warm_up() -> None:
    """Import dbt now, which takes longer than a small build."""
    with _environment(_ISOLATED):
        import_module("dbt.cli.main")
        import_module("dbt.adapters.postgres")


def invoke(connection: Connection, arguments: Sequence[str]) -> list[NodeResult]:
    """Run a dbt command against the database of this connection."""
    from dbt.contracts.graph.manifest import Manifest
    from dbt.parser.manifest import extended_mashumuro_decoder

    packed = manifest_path().with_name("partial_parse.msgpack").read_bytes()
    manifest: Any = Manifest.from_msgpack(packed, decoder=extended_mashumuro_decoder)
    # The database's name is all that parsing takes from the profile, so one parse serves every database.
    for node in (*manifest.nodes.values(), *manifest.sources.values()):
        node.database = connection.info.dbname
    manifest.build_flat_graph()

    def check_lock(event: Any) -> None:
        """A restart of Postgres frees the caller's lock. dbt would reconnect, and build beside whoever has it next."""
        if event.info.name == "NodeExecuting":
            connection.execute("")

    # One folder for each database, so that those of killed builds cannot pile up.
    target = manifest_path().parents[1] / f"target-{digest(connection.info.dsn)}"
    try:
        with _environment(_profile(connection)):
            results = _invoke([*arguments, "--no-write-json"], target, manifest, check_lock)
    finally:
        shutil.rmtree(target, ignore_errors=True)
    return [
        NodeResult(
            result.node.unique_id,
            result.status in ("success", "pass"),
            result.execution_time,
            result.adapter_response.get("rows_affected") if result.failures is None else result.failures,
            result.message or str(result.status),
        )
        for result in results
        if result.node.resource_type != "operation" or result.status != "success"  # A hook is news only if it fails.
    ]


def _invoke(arguments: list[str], target: Path, manifest: Any, *callbacks: Callable[[Any], None]) -> Any:
    with _environment(_ISOLATED):
        from dbt.cli.main import dbtRunner

        paths = {
            "project-dir": DBT_PROJECT,
            "profiles-dir": DBT_PROJECT,
            "target-path": target,
            "log-path": target,
        }
        options = [f"--{name}={path}" for name, path in paths.items()]
        options += ["--profile=baremo", "--target=warehouse", "--log-level=none", "--log-level-file=none"]
        outcome = dbtRunner(manifest, list(callbacks)).invoke([*arguments, *options])
    if isinstance(outcome.exception, KeyboardInterrupt):
        raise outcome.exception
    if outcome.exception:
        raise Unavailable(f"dbt could not run: {outcome.exception}")
    return outcome.result


def _profile(connection: Connection) -> dict[str, str]:
    info = connection.info
    # dbt's driver reads libpq's own variables, so TLS and other settings in the URL hold for it too.
    variables = {option.keyword.decode(): option.envvar.decode() for option in Conninfo.get_defaults() if option.envvar}
    return {variables[name]: value for name, value in info.get_parameters().items() if name in variables} | {
        "BAREMO_DBT_HOST": info.host,
        "BAREMO_DBT_PORT": str(info.port),
        "BAREMO_DBT_USER": info.user,
        "BAREMO_DBT_DATABASE": info.dbname,
        "DBT_ENV_SECRET_BAREMO_PASSWORD": info.password,
        "PGOPTIONS": server_options(connection),
    }


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """With these variables, and without the DBT_ settings of some other dbt project on this machine."""
    before = dict(os.environ)
    for name in before:
        if name.startswith("DBT_") and "BAREMO" not in name:
            del os.environ[name]
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
