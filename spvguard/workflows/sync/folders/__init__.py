"""Reads the commands out of a configured build folder."""
