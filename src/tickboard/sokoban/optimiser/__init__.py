"""Shortening a solution, by searching near it."""
