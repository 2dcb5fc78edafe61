"""Inspects modules, and compares two versions of them."""
