"""Keeps the verdicts on the files that are open in an editor current."""
