"""A run's figures, for the terminal and as a web page."""
