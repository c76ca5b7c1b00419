"""The text of the pages that posts link to."""
