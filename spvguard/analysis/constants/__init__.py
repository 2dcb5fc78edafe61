"""The values of constants and specialization constants."""
