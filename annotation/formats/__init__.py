"""Files of posts in, one kind of record out. The names in `__init__.pyi` load on first use."""

from topicsite.packages import public_names

__getattr__, __dir__, __all__ = public_names(__name__, __file__)
