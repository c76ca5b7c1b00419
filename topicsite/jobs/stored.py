from topicsite.jobs.models import Job, Worker
from topicsite.stored.registry import Stored, fields
from topicsite.stored.shapes import PROSE

STORED = [
    Stored(Job, fields(code="kind queue", left_out="token worker", title=PROSE, stage=PROSE, error=PROSE)),
    Stored(Worker, fields(left_out="name host queue"), is_backed_up=False),
]
