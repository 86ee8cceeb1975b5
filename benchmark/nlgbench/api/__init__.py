"""What a plugin implements and receives."""
