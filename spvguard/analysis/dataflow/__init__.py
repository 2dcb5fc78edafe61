"""What is known about the values that a shader computes, through variables and calls.

`values` and `conditions` turn the code into a graph of scalar values, on demand. `uniformity`,
`initialization` and `evaluation` answer questions about that graph.

`unset_sources`, `index_bounds` and `estimates` look only at the instructions, and spare most
shaders the graph. Neither they nor the files that they import may import it.
"""
