"""Processes and threads, and the machine that they run on."""
