"""What `init` needs to write the [[source]] tables of a project that has none."""
