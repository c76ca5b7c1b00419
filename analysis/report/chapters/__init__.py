"""What each chapter of the report shows, and the facts that its part of the methods section states."""
