"""Follows a script for cmd.exe, without running any of it."""
