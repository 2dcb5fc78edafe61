"""Checks what a commit or a push changes."""
