"""Finding plugins, and validating what they declare."""
