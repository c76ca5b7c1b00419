"""An app with one kind of result, of which no other code knows."""
