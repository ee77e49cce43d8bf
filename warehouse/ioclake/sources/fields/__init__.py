"""The fields of each kind of answer. Columns, reading and drift all follow from them."""
