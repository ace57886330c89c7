"""The effects that rows name: `do = "split.arrays"` is `arrays` in `split.py`."""
