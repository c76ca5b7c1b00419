"""Checks a wheel that is installed in another environment: `python -m tests.processes.wheel_check ENV`."""

import re
import sys
import tempfile
from pathlib import Path

from tests.live_site import LiveSite, Visitor


def check(environment):
    command = [Path(environment, "bin", "topicsite").resolve()]
    with (
        tempfile.TemporaryDirectory() as home,
        LiveSite(Path(home), "--run-workers", "1", command=command) as site,
    ):
        owner = Visitor(site).join(site.first_link, "owner")
        imported = owner.finished(owner.post(owner.new_project() + "uploads/sample/").url)
        dataset = re.search(r"/datasets/\d+/", imported)[0]
        for settings in ({"method": "tnmijf"}, {"method": "fusion", "encoder": "static"}):
            page = owner.finished(owner.post(dataset + "runs/new/", {"k": 6, **settings}).url, 600)
            assert "Purity" in page, page + site.log
        for path in set(re.findall(r'"(/static/[^"]+)"', page)):
            owner.get(path).raise_for_status()
        front = owner.stranger().get("/manual/").text
        assert "/manual/tutorial/" in front, front + site.log
        for path in set(re.findall(r'"(/manual/[^"]+)"', front)):
            owner.get(path).raise_for_status()
    print("The installed wheel serves the site and its manual, and runs tNMijF.")


if __name__ == "__main__":
    check(sys.argv[1])
