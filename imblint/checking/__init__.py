"""The one checking API, and the rounds of `--fix` over it."""
