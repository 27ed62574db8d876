"""From the user's data to a `Graph`, in two steps.

1. A reader for the kind of data returns `ParsedEdges`: the nodes and rows, and what the data
   declares about them. Tables of every origin share one reader, in `schema`.
2. `apply_read_options` resolves directions, sides, weights and times into `EdgeArrays`, which an
   `Edges` holds and from which a `Graph` is built.

Input that could be read in two ways raises a `ValueError` that names the option which resolves it.
Only tables and files import pyarrow.
"""
