"""Rules about stages that are linked together."""
