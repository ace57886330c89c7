"""`compare_remedies`: its candidates, folds, fits, statistics and result."""
