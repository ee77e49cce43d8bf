"""How the summary is kept up to date at the cost of a day, not of the whole history."""
