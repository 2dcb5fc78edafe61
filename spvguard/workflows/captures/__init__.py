"""Takes modules and layouts out of Fossilize archives."""
