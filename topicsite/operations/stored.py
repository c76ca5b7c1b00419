from topicsite.operations.models import Backup, Site
from topicsite.stored.registry import Stored, fields

STORED = [Stored(Backup, fields(left_out="place")), Stored(Site, fields(left_out="mark"), is_backed_up=False)]
