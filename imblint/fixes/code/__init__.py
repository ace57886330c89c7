"""Read and edit one file's code, whatever the rule."""
