"""Where a world's records lie, and how they are read, saved and shown."""
