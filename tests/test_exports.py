"""Users' text stays text in every file that a page offers."""

import csv
import io
import re
import zipfile
from collections import Counter

from tests.in_process import LocalVisitor
from tests.typesetting import typeset
from tests.whole_project import MARKUP, WholeProject, crawl, marked_up_posts
from topicsite.projects.membership import first_account_path

FORMULA = "=1+1 "


def csv_faults(content):
    cells = (cell for row in csv.reader(io.StringIO(content.decode("utf-8-sig"))) for cell in row)
    return [cell for cell in cells if re.match(r"\s*(?:[=@]|[+-](?![\d.e+-]*$))", cell)]


def xlsx_faults(content):
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        sheets = [book.read(name).decode() for name in book.namelist() if "worksheets/sheet" in name]
    return re.findall(r"<(?:f|img|hyperlink)\b.{0,40}", "".join(sheets))


def latex_faults(content):
    return re.findall(r"(?:\\input|[<>]|(?<!\\)[%#_]).{0,40}", content.decode())


def html_faults(content):
    return re.findall(r"<img src=x.{0,40}", content.decode())


FAULTS = {"csv": csv_faults, "xlsx": xlsx_faults, "tex": latex_faults, "html": html_faults}


def test_no_download_holds_a_formula_a_command_or_a_tag_and_every_latex_table_fits_a_page(db, tmp_path):
    owner = LocalVisitor().join(first_account_path(), "owner")
    whole = WholeProject(owner, marked_up_posts(lead=FORMULA), "posts.jsonl", MARKUP, lead=FORMULA)
    checked, faults, tables = Counter(), {}, []
    for url, response in crawl(owner, whole.paths, lambda url: "format=parquet" not in url).values():
        name = re.search(r'filename="[\w.-]+\.(\w+)"$', response.headers.get("Content-Disposition", ""))
        if name and name[1] in FAULTS:
            checked[name[1]] += 1
            faults[url] = FAULTS[name[1]](response.content)[:1]
            if name[1] == "tex":
                tables.append(response.content.decode())
    assert {url: found for url, found in faults.items() if found} == {}
    assert checked.keys() == FAULTS.keys()
    assert min(checked["csv"], checked["xlsx"], checked["tex"]) > 15
    assert typeset(tables, tmp_path).faults == []
