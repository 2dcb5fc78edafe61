"""Tables generated from the SPIR-V grammar."""
