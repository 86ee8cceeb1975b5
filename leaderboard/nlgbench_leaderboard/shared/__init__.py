"""A published folder as a collection of records, which several people add to."""
