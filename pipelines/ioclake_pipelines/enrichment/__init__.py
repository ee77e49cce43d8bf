"""Asking the service about indicators, within a budget, and turning its answers into reports."""
