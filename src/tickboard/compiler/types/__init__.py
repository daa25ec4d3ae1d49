"""The types of values, and how each is stored."""
