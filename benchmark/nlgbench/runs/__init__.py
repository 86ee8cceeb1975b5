"""Turning a request into jobs, each in a process of its own, on this machine or on a cluster."""
