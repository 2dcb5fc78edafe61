"""Generated tables that the rules read."""
