"""What every game stands on. The public names are those that `tickboard` exports."""
