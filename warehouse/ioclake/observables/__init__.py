"""The values that feeds list and logs show: their kinds, their canonical forms, and finding them in text."""
