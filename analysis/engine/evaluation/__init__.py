"""How good topics are, and how sure one can be of it."""
