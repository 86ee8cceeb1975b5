"""Any task that a table of inputs and references can state."""
