"""Run one entry through the flow and the rules."""
