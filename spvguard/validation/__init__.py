"""Modules and settings go in, diagnostics come out. No files, no printing."""
