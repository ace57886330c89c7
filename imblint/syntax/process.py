"""Speed-ups that change the whole process, and so are only for one that imblint started."""

import atexit
import gc

is_ours = False


def take_over() -> None:
    """Call this first thing, and never where a user's code runs: it makes libcst unusable to it."""
    global is_ours
    is_ours = True
    # A syntax tree is many objects and no garbage. What a run leaves is cheapest to free at once.
    gc.set_threshold(50_000, 100, 100)
    atexit.register(gc.freeze)  # Or Python would search the kept trees once more as it exits.
