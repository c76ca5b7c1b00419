"""Charts and tables that a page shows and a user can take away."""
