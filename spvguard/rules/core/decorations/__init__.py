"""Decorations: how they are applied, to what, and in which combinations."""
