"""Rules of SPIR-V extensions and extended sets; they run in every environment."""
