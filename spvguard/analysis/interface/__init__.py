"""What an entry point exchanges with other stages and with the application."""
