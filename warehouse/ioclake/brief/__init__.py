"""The daily brief: one page that holds everything it shows."""
