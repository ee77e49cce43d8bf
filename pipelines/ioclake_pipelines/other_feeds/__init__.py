"""Feeds beside the service's: declaring them, importing files, polling lists and TAXII, and deleting."""
