"""Commands that reproduce the figures in the docs. Run them from the root of the repository."""
