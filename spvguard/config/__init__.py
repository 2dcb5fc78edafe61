"""What the user declares, and how it becomes the settings of each file."""
