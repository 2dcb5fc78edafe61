"""Apart from the package's root, which imports the API, so that any module can read it."""

__version__ = "0.1.0"
