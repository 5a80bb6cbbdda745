"""Reads the user's policy, and applies it to the symptoms that the rules found."""
