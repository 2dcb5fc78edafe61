"""What a build system needs of a run: a stamp and a depfile."""
