"""Collections in files, as text or XML."""
