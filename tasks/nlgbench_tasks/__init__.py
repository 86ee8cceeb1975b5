"""The built-in tasks: review generation, the E2E challenge, WebNLG, and any table of inputs and references."""
