"""The threat-intelligence service, as its client sees it."""
