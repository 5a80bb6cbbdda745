"""Writes the sentences that sum a report up."""
