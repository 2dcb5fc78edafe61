"""One check of a project: discovery, loading, pipelines and results."""
