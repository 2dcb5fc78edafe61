"""Image types and instructions."""
