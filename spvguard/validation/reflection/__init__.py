"""Reads what a module is to the application. No files, no printing."""
