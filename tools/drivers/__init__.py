"""Command lines for the libraries of DXC and Slang. tools/hlsl_compilers.py installs them."""
