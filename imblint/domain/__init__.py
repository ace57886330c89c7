"""What the calls of ML libraries do to data: the effects that the library tables name."""
