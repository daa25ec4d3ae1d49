"""Players' files. Each format splits its text into games, parses one, and perhaps writes one."""
