"""What works on any game, through its interface alone."""
