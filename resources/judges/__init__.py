"""Judges. A provider is one module with a class that fits `Provider`, registered in `judge.PROVIDERS`."""
