"""Reads C declarations with no compiler, for libraries that have no manifest."""
