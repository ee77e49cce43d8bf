"""Files as people have them: compressed, archived, in any encoding. Hunts and the list reader both start here."""
