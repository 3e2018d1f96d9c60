"""Outside systems: judges, the database, dbt, and documents on disk or on the web."""
