"""A package, so that its shared site stops when its tests end."""
