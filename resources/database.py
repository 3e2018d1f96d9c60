"""A project's warehouse: the user's Postgres, else the embedded one."""

import os
from pathlib import Path

from warehouse import embedded
from warehouse.connection import Connection, connect
from warehouse.migrate import migrate

URL_VARIABLE = "BAREMO_DATABASE_URL"


def database_url(project_folder: Path) -> str:
    return os.environ.get(URL_VARIABLE) or embedded.start(embedded.server_folder(project_folder))


def open_warehouse(project_folder: Path) -> Connection:
    """A connection to a warehouse whose schema is up to date."""
    connection = connect(database_url(project_folder))
    try:
        migrate(connection)
    except BaseException:
        connection.close()
        raise
    return connection
