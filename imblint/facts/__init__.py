"""The vocabulary between the flow and the rules."""
