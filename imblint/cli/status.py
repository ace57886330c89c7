"""Exit statuses beyond 0 for a clean run and 1 for findings."""

TROUBLE = 2
INTERRUPTED = 130
