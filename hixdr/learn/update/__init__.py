"""Update the networks after drift, without forgetting and without being poisoned."""
