"""Sets LaTeX tables in an `article` with a real TeX."""

import re
import shutil
import subprocess
from typing import NamedTuple

import pytest

PREAMBLES = {"pdflatex": "", "lualatex": r"\usepackage{fontspec}\setmainfont{DejaVu Serif}"}


class Typeset(NamedTuple):
    faults: list[str]
    text: str
    log: str


def typeset(tables, folder, engine="pdflatex"):
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"{engine} or pdftotext is not installed")
    start = rf"\documentclass{{article}}\usepackage{{booktabs}}{PREAMBLES[engine]}\begin{{document}}"
    source = "\n".join([start, "\n\\clearpage\n".join(tables), r"\end{document}"])
    (folder / "tables.tex").write_text(source, encoding="utf-8")
    subprocess.run([engine, "-interaction=batchmode", "tables.tex"], cwd=folder, capture_output=True)
    log = (folder / "tables.log").read_text(encoding="utf-8", errors="replace")
    text = subprocess.run(["pdftotext", "-layout", "tables.pdf", "-"], cwd=folder, capture_output=True).stdout
    return Typeset(re.findall(r"^(?:!|Overfull|.*Float too large).*", log, re.MULTILINE), text.decode(), log)
