"""Facts that are worked out once per module and shared by the rules."""
