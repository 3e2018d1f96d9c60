"""Sends a notification to one destination, through Apprise."""

import logging
import os
from pathlib import Path
from string import Template
from typing import Any

from baremo.alerts import Alert
from baremo.errors import Unavailable, UserError

_FILE = "file:"


def check_destination(destination: str) -> None:
    if not destination.startswith(_FILE):
        _service(destination)


def send(destination: str, alert: Alert, project_folder: Path) -> None:
    """Raises UserError or Unavailable, in words that never hold the destination's URL."""
    if destination.startswith(_FILE):
        try:
            with (project_folder / destination.removeprefix(_FILE)).open("a", encoding="utf-8") as file:
                file.write(f"{alert.title}\n{alert.body}\n\n")
        except OSError as error:
            raise Unavailable(f"Cannot write to {destination}: {error.strerror}.") from None
        return
    service = _service(destination)
    if not service.notify(title=alert.title, body=alert.body, body_format="text"):
        raise Unavailable(f"{service[0].service_name} did not accept it.")


def _service(destination: str) -> Any:
    import apprise

    try:
        url = Template(destination).substitute(os.environ) if "${" in destination else destination
    except KeyError as error:
        raise UserError(f"A destination in `notify` needs the environment variable {error.args[0]}. Set it.") from None
    except ValueError:
        raise UserError("A destination in `notify` has a stray $. Write $$ for it, or ${VARIABLE}.") from None
    logging.getLogger("apprise").disabled = True  # Its messages can hold the URL.
    service = apprise.Apprise()
    if not service.add(url):
        raise UserError("A destination in `notify` is not a URL that Apprise knows. See its list of services.")
    return service
