"""Stacked torch networks, and the one trainer that they share."""
