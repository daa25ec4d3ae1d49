"""Testing cards: positions that are driven by card names."""
