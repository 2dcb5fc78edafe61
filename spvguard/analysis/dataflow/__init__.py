"""What is known about the values that a shader computes, through variables and calls.

`values` and `conditions` turn the code into a graph of scalar values, on demand. `uniformity`,
`initialization`, `ranges` and `evaluation` answer questions about that graph.

`early_loads` and `index_bounds` look only at the instructions, and spare most shaders the graph.
They and what they import (`uses`, `counters`, `intervals`) must not import it.
"""
