"""What a module is to the application, and what it needs of a device."""
