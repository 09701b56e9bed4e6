"""The networks that judge tokens: their blocks, their training, and the weights that fuse them with the rules."""
