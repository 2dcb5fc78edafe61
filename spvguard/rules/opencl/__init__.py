"""Rules that run only for OpenCL targets."""
