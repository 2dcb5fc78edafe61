"""What runs the rules: the registry, the context that checks report to, and the run order."""
