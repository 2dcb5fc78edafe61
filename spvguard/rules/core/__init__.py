"""Rules of the SPIR-V specification; they run in every environment."""
