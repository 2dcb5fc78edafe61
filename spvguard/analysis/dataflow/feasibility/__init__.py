"""Whether some input makes an invocation take a path, shown by finding such an input.

`search` splits path conditions into constraints on `terms`, and `models` finds numbers that meet
them. `subjects` says which conditions are related, and `unset_paths` puts the question for an
undefined value. `arithmetic` and `reach` look only at the instructions, and may not import the
value graph.
"""
