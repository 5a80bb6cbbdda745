"""The findings of a report, with their advice and suggested exemptions."""
