"""What an editor shows, in the types of the Language Server Protocol."""
