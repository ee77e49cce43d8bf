"""What the service offers, each declared once: its feeds, and its query endpoints."""
