import re

import pytest

from tests.live_site import LiveSite, Visitor
from tests.marked_project import AUTHOR, THEIRS, holding, marked_file, stored_files


@pytest.mark.slow
def test_no_byte_of_a_running_sites_folder_holds_an_erased_author(tmp_path):
    with LiveSite(tmp_path, "--run-workers", "1", sqlite=True).migrated() as site:
        owner = Visitor(site).join(site.first_link, "owner")
        project = owner.new_project()
        dataset = owner.import_posts(project, marked_file(), "posts.jsonl")
        run = owner.post(dataset + "runs/new/", {"method": "nmf", "k": 4}).url
        assert re.search(r"\bzq[a-z]{3,5}\b", owner.finished(run))
        assert any(name.startswith("topicsite.sqlite3") for name in holding(THEIRS, stored_files(tmp_path)))

        assert "Erased on" in owner.finished(owner.post(dataset + "erase/", {"author": AUTHOR}).url)
        assert holding(THEIRS, stored_files(tmp_path)) == {}
        # The worker that fitted the first run still has its posts in memory.
        again = owner.finished(owner.post(dataset + "runs/new/", {"method": "nmf", "k": 4}).url)
        assert not re.search(
            r"\bzq[a-z]{3,5}\b", again + owner.get(run).text + owner.get(dataset + "posts/").text
        )
    assert "Traceback" not in site.log
