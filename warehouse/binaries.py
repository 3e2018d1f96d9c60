"""Finds Postgres's programs: the system's, else conda-forge's, installed once."""

import asyncio
import re
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from baremo.errors import Unavailable
from warehouse.connection import OLDEST_POSTGRES

DOWNLOADED_MAJOR = 17


def find_binaries(home: Path, major: int | None) -> Path:
    """The folder that holds `initdb`. Existing data needs the major version that wrote it."""
    system = _system_binaries()
    found = _major_version(system) if system else 0
    if system and (found == major if major else found >= OLDEST_POSTGRES):
        return system
    major = major or DOWNLOADED_MAJOR
    prefix = home / f"postgresql-{major}"
    with FileLock(home / "download.lock"):
        if not (prefix / "complete").exists():
            _download(prefix, major)
            (prefix / "complete").touch()
    return prefix / "bin"


def _system_binaries() -> Path | None:
    pg_config = shutil.which("pg_config")
    if pg_config is None:
        return None
    folder = Path(subprocess.run([pg_config, "--bindir"], capture_output=True, text=True).stdout.strip())
    return folder if (folder / "initdb").is_file() and (folder / "postgres").is_file() else None


def _major_version(folder: Path) -> int:
    output = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True).stdout
    match = re.search(r"\d+", output)
    return int(match[0]) if match else 0


def _download(prefix: Path, major: int) -> None:
    import rattler

    async def install() -> None:
        packages = await rattler.solve(
            ["conda-forge"], [f"postgresql {major}.*"], virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(packages, prefix, show_progress=False)

    print(f"Downloading Postgres {major} from conda-forge (about 40 MB, once).", file=sys.stderr)
    try:
        asyncio.run(install())
    except Exception as error:  # Its errors share no base class.
        raise Unavailable(
            f"Cannot download Postgres: {error}. Install Postgres {major}, or set BAREMO_DATABASE_URL."
        ) from None
