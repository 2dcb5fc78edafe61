"""Config, file discovery, cache, baseline and the parallel runner."""
