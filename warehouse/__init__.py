"""Postgres: the schema, every operational query, and the embedded server."""
