"""Level text and replay text."""
