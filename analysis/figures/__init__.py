"""The figures that pages and notebooks share, made from plain numbers and names."""
