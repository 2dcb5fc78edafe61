"""Gets the results of tasks from the cache or from workers."""
