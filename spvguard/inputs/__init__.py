"""The kinds of file that hold modules, behind one protocol."""
