"""Pictures, drawn from plain data."""
