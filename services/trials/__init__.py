"""Trials: register a folder, run it, review its records, and report."""
