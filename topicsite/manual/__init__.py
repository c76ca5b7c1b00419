"""The manual, docs/*.md, as pages of the site."""
