"""Sources that have no end: followed files, sockets, queues and indices."""
