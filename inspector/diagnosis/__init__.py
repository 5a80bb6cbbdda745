"""Groups symptoms by their cause, and gives each cause one fix that suits the policy."""
