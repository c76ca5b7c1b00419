"""The parts of Fusion: a neighbour graph of posts, its communities, and the tree of topics over them."""
