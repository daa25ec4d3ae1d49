"""Finding and studying the source of users' functions."""
