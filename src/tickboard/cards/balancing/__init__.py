"""Many games between decks. Not `balance`, which is the name of the function."""
