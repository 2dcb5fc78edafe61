"""The version has a file of its own, so that no module has to import the package's root."""

__version__ = "0.3.0"
