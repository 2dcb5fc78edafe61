"""Takes the shader commands from a real build, and writes them as [[source]] tables."""
