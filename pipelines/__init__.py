"""Dagster's assets, checks, sensors and definitions, and the command line."""
