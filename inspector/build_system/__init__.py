"""`-p BUILD`: joins images to their compile commands, and words a fix as an edit of the build. Nothing is run."""
