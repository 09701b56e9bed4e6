"""Simulated sites: attacks and their harmless look-alikes as events, laid over real quiet traffic."""
