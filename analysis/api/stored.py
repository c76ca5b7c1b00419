from analysis.api.models import Token
from topicsite.stored.registry import Stored, fields
from topicsite.stored.shapes import PROSE

STORED = [Stored(Token, fields(left_out="secret_digest", name=PROSE))]
