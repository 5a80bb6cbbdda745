"""Reads files and returns facts about their device images. Nothing here applies a policy or prints anything."""
