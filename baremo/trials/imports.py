"""The files in a trial's folder that a Python automation imports, which are as much a part of it as its own."""

import ast
import hashlib
from collections.abc import Iterator
from pathlib import Path


def imported_digests(folder: Path, file: str) -> dict[str, str]:
    found, waiting = {folder / file}, [folder / file]
    while waiting:
        for name in _imported_names(waiting.pop()):
            new = {*folder.glob(f"{name}.py"), *folder.glob(f"{name}/**/*.py")} - found
            found |= new
            waiting += new
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in sorted(found - {folder / file})
    }


def _imported_names(path: Path) -> Iterator[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:  # Loading the automation reports it.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]
