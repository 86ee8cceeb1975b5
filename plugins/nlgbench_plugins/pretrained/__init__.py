"""What the systems `hf` and `api` are made of. The learned metrics load models and ask servers with the same parts."""
