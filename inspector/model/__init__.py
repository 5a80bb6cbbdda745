"""The records of a report, and how to select from them."""
