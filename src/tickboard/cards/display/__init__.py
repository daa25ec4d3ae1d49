"""What people read and see: views, names of actions, logs, pictures and charts."""
