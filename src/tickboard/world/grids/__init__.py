"""Grids as plain Python sees them, between ticks."""
