"""What analysts say of values: suppressions and watches."""
