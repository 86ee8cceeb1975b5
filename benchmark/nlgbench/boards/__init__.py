"""From the rows in a workspace to boards. Nothing here imports a system."""
