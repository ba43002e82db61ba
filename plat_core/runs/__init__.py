"""The analysis pipeline, run folders, background jobs and the report."""
