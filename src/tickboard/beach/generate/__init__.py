"""Generated arenas and puzzles."""
