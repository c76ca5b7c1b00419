from topicsite.repeats.models import Submission
from topicsite.stored.registry import Stored, fields

STORED = [Stored(Submission, fields(left_out="form browser content sealed_answer"), is_backed_up=False)]
