"""Sweeps: planning many runs, and carrying them out here or on a cluster."""
