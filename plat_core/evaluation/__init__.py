"""Cross-validation, metrics, intervals, tests and model search."""
