"""Records the errors of a run in its baselines."""
