"""Standing hunts: our own logs against the indicators, every day."""
