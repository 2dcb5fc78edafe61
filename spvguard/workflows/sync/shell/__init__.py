"""Follows a script for sh or bash, without running any of it."""
