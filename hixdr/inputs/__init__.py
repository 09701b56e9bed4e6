"""Files and streams in, events out, in the order that the engine needs."""
