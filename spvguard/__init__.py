"""A SPIR-V validator that stops a bad shader at the save, the commit or the build."""

__version__ = "0.1.0"
