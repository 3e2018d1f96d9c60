"""The project's Dagster instance, stored in its own schema of the warehouse."""

from pathlib import Path
from urllib.parse import quote, urlencode

from baremo.project_folder import state_folder
from resources.database import database_url
from warehouse.connection import connection_settings

_CONFIGURATION = Path(__file__).with_name("dagster.yaml")


def instance_environment(project_folder: Path) -> dict[str, str]:
    home = state_folder(project_folder) / "dagster"
    home.mkdir(exist_ok=True)
    copy, shipped = home / "dagster.yaml", _CONFIGURATION.read_bytes()
    if not copy.exists() or copy.read_bytes() != shipped:
        copy.write_bytes(shipped)
    return {
        "DAGSTER_HOME": str(home),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "BAREMO_DAGSTER_URL": _storage_url(database_url(project_folder)),
        "BAREMO_PROJECT": str(project_folder),
    }


def _storage_url(url: str) -> str:
    settings = connection_settings(url)
    # Losing Dagster's last events in a crash loses no work, so they need not wait for the disk.
    options = f"{settings.get('options', '')} -csearch_path=baremo_dagster -csynchronous_commit=off".strip()
    # In the credentials part, where SQLAlchemy knows to hide the password.
    login = ":".join(quote(str(settings.pop(key, "")), safe="") for key in ("user", "password"))
    # SQLAlchemy 2.1 would pick psycopg 3 for a plain postgresql://, which Dagster's storage cannot use.
    return f"postgresql+psycopg2://{login}@/?{urlencode(settings | {'options': options})}"
