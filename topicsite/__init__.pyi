from analysis import *  # noqa: F403
from annotation import *  # noqa: F403
