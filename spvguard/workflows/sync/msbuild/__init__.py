"""Reads the commands out of a Visual Studio project."""
