"""The open tables that have a row per indicator. Only the rows that may have changed are worked out again."""
