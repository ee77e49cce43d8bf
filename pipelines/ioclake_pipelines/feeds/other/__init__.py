"""The packages of a feed that is not the service's: how they are kept, and how they are read."""
