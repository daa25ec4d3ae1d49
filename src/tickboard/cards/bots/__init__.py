"""The compiled bots, and whole games between them."""
