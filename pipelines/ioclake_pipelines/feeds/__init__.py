"""Downloading each day's packages, parsing them, and knowing which days still need work."""
