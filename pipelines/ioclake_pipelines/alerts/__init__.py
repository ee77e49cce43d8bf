"""Telling people, through a webhook, of what they would want to know."""
