"""The tools through which actions take effect, one to a file. `places.py` says what they have in common."""
