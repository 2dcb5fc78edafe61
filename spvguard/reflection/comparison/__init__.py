"""Says how two inspections differ, in the words that a reviewer needs."""
