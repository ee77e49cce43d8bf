"""The one reader of lists, tables, MISP events and reports, for feeds and allowlists alike. Start at reader.py."""
