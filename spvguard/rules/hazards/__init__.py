"""Faults of valid modules that work on one GPU and break on another."""
