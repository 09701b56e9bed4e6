"""One file for each way of acting on the world."""
