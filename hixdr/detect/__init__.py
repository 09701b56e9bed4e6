"""Features in, findings out: soft rules, the monitor and the autoencoder, added up in log-odds."""
