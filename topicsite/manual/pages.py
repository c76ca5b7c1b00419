"""The manual's pages as HTML. The table under "Manual" in the README gives their order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from django.urls import reverse
from django.utils.safestring import mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.anchors import anchors_plugin

_PACKED = Path(__file__).resolve().parent / "source"
ROOT = _PACKED if _PACKED.is_dir() else _PACKED.parents[2]
"""Holds README.md and docs/: a folder of the wheel, or else the checkout."""
DOCS = ROOT / "docs"


@dataclass
class Section:
    """A heading, and the plain text up to the next."""

    level: int
    title: str
    anchor: str
    text: str = ""


@dataclass(frozen=True)
class Page:
    name: str
    html: str
    sections: list[Section]

    @property
    def title(self) -> str:
        return self.sections[0].title

    @property
    def url(self) -> str:
        return address(self.name)


def address(place: str) -> str:
    """Where the site serves a place such as `runs#masks`. With no name, it is the front page."""
    name, mark, anchor = place.partition("#")
    return (reverse("manual_page", args=[name]) if name else reverse("manual")) + mark + anchor


@cache
def contents() -> dict[str, str]:
    """The short title of each page, by its name. Those that the README does not list come last."""
    listed = {name: title for title, name in re.findall(r"\[([^]]+)]\(docs/([\w-]+)\.md\)", _readme_table())}
    others = sorted(path.stem for path in DOCS.glob("*.md") if path.stem not in listed)
    return listed | {name: page(name).title for name in others}


@cache
def page(name: str) -> Page:
    return _rendered(name, (DOCS / f"{name}.md").read_text(encoding="utf-8"))


@cache
def front_page() -> Page:
    """The README's first paragraph, its table of the pages and its picture."""
    _, opening, *rest = _readme().split("\n\n")
    pictures = [block for block in rest if block.startswith("![")]
    return _rendered("", "\n\n".join(["# Manual", opening, _readme_table(), *pictures]))


def _readme() -> str:
    return (ROOT / "README.md").read_text(encoding="utf-8")


def _readme_table() -> str:
    return _readme().partition("\n## Manual\n")[2].partition("\n## ")[0]


def _rendered(name: str, source: str) -> Page:
    # This preset has tables, and leaves HTML as text.
    markdown = MarkdownIt("js-default").use(anchors_plugin, max_level=6)
    markdown.add_render_rule("table_open", lambda *_: '<div class="scroll"><table>\n')
    markdown.add_render_rule("table_close", lambda *_: "</table></div>\n")
    tokens = markdown.parse(source)
    for child in (child for token in tokens for child in token.children or ()):
        for attribute in child.attrs.keys() & {"href", "src"}:
            child.attrs[attribute] = _served(str(child.attrs[attribute]))
    html = markdown.renderer.render(tokens, markdown.options, {})
    return Page(name, mark_safe(html.replace("<pre>", '<pre class="scroll">')), _sections(tokens))


def _served(link: str) -> str:
    """A link between the manual's files, as one between the site's pages."""
    if found := re.fullmatch(r"(?:docs/)?([\w-]+)\.md(#.*)?", link):
        return address(found[1] + (found[2] or ""))
    if found := re.fullmatch(r"(?:docs/)?([\w-]+)\.png", link):
        return reverse("manual_picture", args=[found[1]])
    return link


def _sections(tokens: Sequence[Token]) -> list[Section]:
    sections: list[Section] = []
    for before, token in pairwise(tokens):
        parts = (child.content or " " * child.type.endswith("break") for child in token.children or [token])
        text = "".join(parts)
        if before.type == "heading_open":
            sections.append(Section(int(before.tag[1]), text, str(before.attrs["id"])))
        elif text:
            sections[-1].text += text + " "
    return sections
