"""The release, in the bottom layer so that any other may name it."""

__version__ = "0.1.0"
