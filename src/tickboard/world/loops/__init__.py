"""Grids as compiled rules see them: their cells, and the loops over them."""
