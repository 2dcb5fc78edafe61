"""The plain data that all layers pass around: diagnostics, settings, devices and errors."""
