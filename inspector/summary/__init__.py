"""The sentences that sum a report up."""
