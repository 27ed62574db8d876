"""Score and rank pairs, for kinds of formula. No index is known here by name.

Pairs are two arrays of nodes, `x` and `y`, of shape (pair_count,). They are *grouped* if the pairs
with equal `x` are consecutive.
"""
