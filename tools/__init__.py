"""Generators of the committed tables and documents."""
