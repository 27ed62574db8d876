"""The definition of each index. `_registry` gives them their names."""
