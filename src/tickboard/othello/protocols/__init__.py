"""The engine behind the line protocols that graphical boards speak."""
