"""For the author of a system: a package to start from, and a check of the finished plugin."""
