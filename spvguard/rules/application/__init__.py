"""Rules about a module and what the config says that the application sets for it."""
