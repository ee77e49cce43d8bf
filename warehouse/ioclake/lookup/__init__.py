"""Looking up many values at once, with what the reports and our own logs say of them.

`search` runs the rest: `asking` reads the values, `matching` finds their hits, `cards` and `dossier` word those and
what `knowledge` adds, and `rendering` writes them for a terminal or a ticket. `own_sql` is `ioclake sql`.
"""
