"""Relates sources to the files around them: headers, binaries, and sources without a table."""
