"""Turns source files into a library that describes itself."""
