"""Bytes in, facts out. Nothing here knows of policy or prints anything."""
