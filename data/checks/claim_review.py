"""Checks in JSON: schema.org's ClaimReview wherever it is nested, and Google's API's replies.

Publishers write the markup by hand, so any property may be a list, a bare string or missing.
"""

import html
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

Node = dict[str, Any]
Check = dict[str, str | None]  # columns of `schema.CHECKS`, as text

_SCRIPT = re.compile(
    rb"<script[^<>]*application/ld(?:\+|&#\w+;)json[^<>]*>([^\0]*?)(?:</script|\Z)", re.I
)
# Sites wrap the JSON in CDATA or a comment, or end it as a statement.
_WRAPPING = re.compile(rb"<!\[CDATA\[|\]\]>")
_JSON = re.compile(rb"[\[{].*[\]}]", re.S)


def scripts_in(page: bytes) -> Iterator[tuple[int, bytes]]:
    """The line and the JSON of each script about a check. A page's others may be broken."""
    for script in _SCRIPT.finditer(page):
        if b"claimreview" in script[1].lower():
            found = _JSON.search(_WRAPPING.sub(b"", script[1]))
            yield page.count(b"\n", 0, script.start()) + 1, found[0] if found else script[1]


def checks_in(document: Any) -> Iterator[Check]:
    """This also finds those of a Data Commons feed, and of a page's `@graph`."""
    nodes = list(_nodes(document))
    named = {node["@id"]: node for node in nodes if type(node.get("@id")) is str and len(node) > 1}
    # A check is no younger than the feed's entry for it.
    listed = {
        id(item): node.get("dateCreated") for node in nodes for item in _listed(node.get("item"))
    }
    for node in nodes:
        if "claimReview" in node:
            yield from (_from_api(node, review) for review in _listed(node["claimReview"]))
        elif "claimReviewed" in node or any(map(_names_review, _listed(node.get("@type")))):
            yield _from_markup({"dateCreated": listed.get(id(node))} | node, named)


def _nodes(document: Any) -> Iterator[Node]:
    waiting = [document]
    while waiting:
        if type(value := waiting.pop()) is dict:
            yield value
            waiting.extend(reversed(value.values()))
        elif type(value) is list:
            waiting.extend(reversed(value))


def _names_review(kind: Any) -> bool:
    return type(kind) is str and kind.endswith("ClaimReview")


def _from_markup(review: Node, named: dict[str, Node]) -> Check:
    def node(key: str) -> Node:
        found = _node(review.get(key))
        return named.get(str(found.get("@id")), {}) | found

    rating, item, author = node("reviewRating"), node("itemReviewed"), node("author")
    # An author may be the journalist, and then the publisher is the name that readers know.
    outlet = author if author.get("@type") == "Organization" else node("publisher") or author
    url = _link(review.get("url") or node("mainEntityOfPage").get("@id"))
    words = rating.get("alternateName") or rating.get("name") or review.get("rating")
    site = _link(outlet.get("url"))
    return {
        "claim": _text(review.get("claimReviewed")) or _text(item.get("text")),
        "title": _text(review.get("headline") or review.get("name") or review.get("title")),
        "rating": _text(words or review.get("textualRating")) or _on_scale(rating),
        "url": _absolute(url, site) if url and site and url.startswith("/") else url,
        "publisher": _text(outlet.get("name")),
        "date": _text(review.get("datePublished") or review.get("dateCreated")),
        "claimed": _text(item.get("datePublished")),
    }


def _from_api(claim: Node, review: Any) -> Check:
    review = _node(review)
    publisher = _node(review.get("publisher"))
    return {
        "claim": _text(claim.get("text")),
        "title": _text(review.get("title")),
        "rating": _text(review.get("textualRating")),
        "url": _link(review.get("url")),
        "publisher": _text(publisher.get("name") or publisher.get("site")),
        "date": _text(review.get("reviewDate")),
        "claimed": _text(claim.get("claimDate")),
    }


def _on_scale(rating: Node) -> str | None:
    """A rating with no words. Only the ends of a scale are clear, and many scales are not."""
    value, worst, best = (
        (_text(rating.get(key)) or "").removesuffix(".0") or default  # schema.org's defaults
        for key, default in (("ratingValue", None), ("worstRating", "1"), ("bestRating", "5"))
    )
    if not value or not value.lstrip("-").replace(".", "", 1).isdigit():
        return value
    end = {worst: "False: ", best: "True: "}.get(value, "") if worst != best else ""
    return f"{end}{value} on a scale of {worst} to {best}"


def _absolute(path: str, site: str) -> str:
    try:
        return urljoin(site, path)
    except ValueError:
        return path


def _listed(value: Any) -> list[Any]:
    return value if type(value) is list else [] if value is None else [value]


def _node(value: Any) -> Node:
    first: Any = next(iter(_listed(value)), {})
    return first if type(first) is dict else {"name": first}


def _literal(value: Any) -> str:
    first = next(iter(_listed(value)), None)
    first = first.get("@value") if type(first) is dict else first
    return "" if first is None or type(first) in (dict, list) else str(first)


def _link(value: Any) -> str | None:
    return _literal(value).strip() or None


def _text(value: Any) -> str | None:
    without_tags = re.sub(r"</?[a-z][^<>]*>", " ", _literal(value))
    return " ".join(html.unescape(without_tags).split()) or None
