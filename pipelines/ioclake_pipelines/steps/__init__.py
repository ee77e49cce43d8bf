"""The steps of a run, as plain functions. Dagster's assets call them, and so do the commands."""
