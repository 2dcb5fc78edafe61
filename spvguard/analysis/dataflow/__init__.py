"""What is known about the values that a shader computes, through variables and calls.

`values` and `conditions` turn the code into a graph of scalar values, on demand. `uniformity`,
`initialization`, `ranges` and `evaluation` answer questions about that graph.
"""
