"""Where the review app is, and which of a source's links are safe to show."""

import os

APP_PORT = 3001
# `baremo up` and `baremo serve` set it, for themselves and the runs that they start.
SERVED_AT = "BAREMO_SERVED_AT"


def app_address(app_url: str | None) -> str:
    return (app_url or os.environ.get(SERVED_AT) or f"http://127.0.0.1:{APP_PORT}").rstrip("/")


def is_web_link(url: str | None) -> bool:
    return (url or "").lower().startswith(("https://", "http://"))
