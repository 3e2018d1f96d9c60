"""Deletes what has been kept for as long as the project allows."""

from datetime import timedelta

from services.session import Session
from warehouse import quality, trials
from warehouse.connection import Lock, lock_until_commit


def enforce_retention(session: Session) -> int:
    """Returns how many quality results were deleted. The marts follow at their next refresh."""
    connection = session.connection
    trials.erase_expired(connection, session.clock.now())
    oldest = session.clock.now() - timedelta(days=session.project.settings.retention.quality_days)
    if not quality.any_graded_before(connection, oldest):
        return 0
    with connection.transaction():
        lock_until_commit(connection, Lock.CATALOG)
        return quality.delete_graded_before(connection, oldest)
