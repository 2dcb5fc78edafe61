"""The shader compilers: their command lines and messages, and how to find and run them."""
