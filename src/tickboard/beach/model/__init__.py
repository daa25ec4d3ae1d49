"""What lies beneath a `Board`: its bytes, and the forms in which it is stored."""
