"""The rules. The package that holds a check decides in which environments it runs."""
