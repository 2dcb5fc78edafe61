"""Types: their nesting, their layout in memory, and how they compare."""
