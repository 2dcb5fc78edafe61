"""Control flow: blocks, dominators, structured constructs and reachability."""
