"""Making a state: from decks, from a position, or from a save."""
