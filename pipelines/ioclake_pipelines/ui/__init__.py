"""`ioclake ui`: Dagster's web server, behind a token, and its daemon."""
