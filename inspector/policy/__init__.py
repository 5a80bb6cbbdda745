"""The policy, and what it makes of the rules' hits."""
