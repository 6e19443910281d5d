"""Libraries as Python objects, whose functions check their arguments."""
