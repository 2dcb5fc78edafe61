"""Modules inside other files: arrays in source code, hex dumps and containers."""
