"""Debug mode: a world's rules run as Python, with compiled rules' arithmetic and copies."""
