"""The work of the commands other than the audit."""
