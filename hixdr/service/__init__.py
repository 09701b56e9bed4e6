"""Drives the engine over logs, and hands the results to the outputs."""
