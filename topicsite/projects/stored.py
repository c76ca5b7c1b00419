from topicsite.projects.models import Attempts, Invitation, Membership, Project, User
from topicsite.stored.registry import Bin, Stored, Table, counted, fields
from topicsite.stored.shapes import PROSE

STORED = [
    Stored(User, fields(left_out="password username first_name last_name email")),
    Stored(
        Project,
        fields(name=PROSE, description=PROSE),
        Table("project", "The project."),
        Bin("project", "project", contents=lambda rows: counted(codebook=rows.get().codebooks.count())),
    ),
    Stored(Membership),
    Stored(Invitation, fields(left_out="token_digest", note=PROSE)),
    Stored(Attempts, fields(left_out="key"), is_backed_up=False),
]
