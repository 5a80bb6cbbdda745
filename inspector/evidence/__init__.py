"""What the build asked for."""
