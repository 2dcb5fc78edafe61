"""Snapshots: the only way to read a project's files. They record every read."""
