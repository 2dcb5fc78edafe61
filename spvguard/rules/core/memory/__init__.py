"""Variables, pointers, and the instructions that reach memory through them."""
