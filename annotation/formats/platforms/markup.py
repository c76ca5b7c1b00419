"""Posts that come as HTML."""

from html.parser import HTMLParser


class Markup(HTMLParser):
    """The text of a post's HTML, and the links in it that are not mentions or hashtags."""

    def __init__(self, html: str, warning: str = "") -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.links: dict[str, None] = {}
        self.hidden_until = ""
        self.feed(html.replace("<![", "&lt;!["))
        self.close()
        self.text = "\n\n".join(filter(None, (warning, "".join(self.pieces).strip())))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        classes = (values.get("class") or "").split()
        if "quote-inline" in classes:
            self.hidden_until = self.hidden_until or tag
        elif tag == "br":
            self.handle_data("\n")
        elif tag == "a" and (href := values.get("href")) and not self.hidden_until:
            kinds = {*classes, values.get("rel")}
            if not kinds & {"mention", "hashtag", "tag"}:
                self.links[href] = None

    def handle_endtag(self, tag: str) -> None:
        if tag == self.hidden_until:
            self.hidden_until = ""
        elif tag in ("p", "li", "blockquote", "pre"):
            self.handle_data("\n" if tag == "li" else "\n\n")

    def handle_data(self, data: str) -> None:
        if not self.hidden_until:
            self.pieces.append(data)
