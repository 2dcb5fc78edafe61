"""Checks files again as they are saved."""
