"""What fills the warehouse. Its public surface is the `ioclake` command and `definitions`."""
