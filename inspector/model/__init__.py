"""Defines the records of a report, and selects from them."""
