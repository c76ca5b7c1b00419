"""What a fitted topic model offers a notebook: its table, later posts, figures and a file."""
