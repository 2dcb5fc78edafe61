"""The known errors that do not fail a run."""
