"""What a set of modules needs of a device, read from the same rules that judge them."""
