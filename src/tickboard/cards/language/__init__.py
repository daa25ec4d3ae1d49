"""The language that cards are written in: from TOML to definitions, then to tables and to text."""
