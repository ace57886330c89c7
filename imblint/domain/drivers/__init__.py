"""Effects of frameworks that call the user's code back, or hold its settings."""
