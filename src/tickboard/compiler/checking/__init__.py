"""What may be done with each kind of value, along each path through a function."""
