"""One folder for each job that is built on a run."""
