"""Fuzzing: `python -m fuzz.run` with atheris, and `python -m fuzz.mutants` without it."""
