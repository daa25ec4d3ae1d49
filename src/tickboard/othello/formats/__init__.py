"""Players' files. Each format splits its text into games, parses one, and writes one."""
