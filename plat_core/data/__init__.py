"""Cohorts: reading, gene ids, preprocessing, audit and downloads."""
