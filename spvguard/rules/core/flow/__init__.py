"""Control flow: branches, dominance and structured constructs."""
