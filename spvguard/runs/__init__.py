"""One check of a project, and the state that the hook, the watcher and builds keep around it."""
