"""Rules that run once for each device profile."""
