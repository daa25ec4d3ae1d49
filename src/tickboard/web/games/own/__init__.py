"""Users' own games at the table, through the interfaces alone."""
