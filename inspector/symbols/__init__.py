"""Symbol names, as people read and compare them."""
