"""Speed-ups that change the whole process, and so are only for one that imblint started."""

import atexit
import gc

is_ours = False


def take_over() -> None:
    """Call this first thing, and never where a user's code runs: it makes libcst unusable to it."""
    global is_ours
    is_ours = True
    gc.set_threshold(500_000, 10, 100)  # A syntax tree is many objects and no garbage.
    atexit.register(gc.freeze)  # Or Python would search the kept trees once more as it exits.
