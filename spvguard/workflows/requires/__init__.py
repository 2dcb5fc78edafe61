"""Works out the least device that runs a project's shaders."""
