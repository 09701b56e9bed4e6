"""Findings in, ranked and explained incidents out."""
