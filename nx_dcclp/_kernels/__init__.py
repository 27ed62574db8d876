"""Loops over plain arrays, which numba compiles.

Conventions
-----------
- Nodes are the integers 0..n-1, stored as uint32. An undirected edge is two arcs.
- As in the formulas, a scored pair is (x, y), a 2-path is x-z-y and a 3-path is x-a-b-y. Work
  starts from the *source* x; y is a *target*.
- Shapes in docstrings use n for the number of nodes.
- A kernel validates nothing and allocates nothing. It writes into arrays that its caller
  allocates, usually `out`, and returns only numbers.
- The same source runs interpreted and compiled (see `jit`), so it must be correct under the
  integer promotion rules of both NumPy and numba.
- Counters are often updated as ``count += int(condition)`` after an unconditional write, which
  avoids a mispredicted branch. Such an output array needs one spare element.
"""
