"""Games in plain Python, whose tools are all derived from one typed state."""
