"""Events in, measurements out: of events, pairs and hosts, against what is usual for the host and the site."""
