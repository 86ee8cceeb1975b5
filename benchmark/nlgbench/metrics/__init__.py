"""The built-in metrics, and measuring with any."""
