"""What an arm of a branch wrote is undone when it ends."""

from imblint.flow.trail import Trail


def test_a_field_that_was_none_is_none_again_and_a_new_one_is_gone():
    trail, fields = Trail(join=None), {"powers": None}
    outer = trail.begin()
    trail.write(fields, "powers", {"1": -1}, 0)
    trail.write(fields, "share", 0.5, 0)
    trail.undo(outer)
    assert fields == {"powers": None}
