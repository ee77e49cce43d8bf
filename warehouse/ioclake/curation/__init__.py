"""What people decide of values: suppressions, watches, lifetimes, and which protected ones may be blocked."""
