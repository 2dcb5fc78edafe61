"""Checks pipelines. Only a run that has one imports this package."""
