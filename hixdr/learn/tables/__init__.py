"""Training and measuring the networks on labelled tables."""
