"""What several rule families have in common."""
