"""Simulated cohorts of a chosen difficulty, with the truth known."""

from plat_core.simulation.settings import DEFAULT_GENE_SET, PRESETS, Constants, Settings
from plat_core.simulation.simulation import Simulation, simulate

__all__ = ["DEFAULT_GENE_SET", "PRESETS", "Constants", "Settings", "Simulation", "simulate"]
