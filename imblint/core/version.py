"""The release, in the bottom layer so that any other may name it."""

__version__ = "0.2.0"
