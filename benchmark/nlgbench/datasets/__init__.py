"""Preparing datasets: running a task's `prepare`, and storing what it gives."""
