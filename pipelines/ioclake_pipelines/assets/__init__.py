"""Thin Dagster wrappers around the working parts."""
