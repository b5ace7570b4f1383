"""The claims that an analyst checked in a result: for the next event, and for publishing."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from ..folder import read_record
from ..identity import named_after
from ..results import read_result_table

OWN_DESK = "the analyst of "  # and the event's name: the publisher of an earlier result's checks
# The words and the five-point scale that Google's guide to ClaimReview suggests.
_SCALE = {"True": 5, "False": 1}


def checked_claims(folder: Path) -> list[dict[str, Any]]:
    """Each one's `claim`, `rating` and `claimed`, with its entry's `note`, `url` and `date`."""
    record = read_record(folder)
    entries = record["settings"].get("checked")
    if entries is None:
        raise InputError(f"{folder} is a result of `resolve`, which has no claims")
    claim_of = _claims_of(folder, [str(entry["post"]) for entry in entries])
    details: dict[str | None, dict[str, Any]] = {}
    for entry in reversed(entries):  # of two entries on one claim, the first has the last word
        given = {key: entry[key] for key in ("note", "url", "date") if entry.get(key)}
        if record["settings"].get("pseudonymize"):  # which leaves only a mark of the link
            given.pop("url", None)
        details.setdefault(claim_of.get(str(entry["post"])), {}).update(given)
    claims = read_result_table(folder, "claims")
    claims = claims.filter(pc.match_substring(claims["set_by_analyst"], "verdict"))
    return [
        {
            "claim": claim["text"],
            "rating": claim["verdict"].capitalize(),
            "claimed": claim["first_time"] and claim["first_time"].isoformat(),
            "date": record["created"][:10],
            **details.get(claim["claim_id"], {}),
        }
        for claim in claims.to_pylist()
    ]


def _claims_of(folder: Path, ids: list[str]) -> dict[str, str | None]:
    """An entry names a post, or a claim by an id that it has or had."""
    posts = read_result_table(folder, "posts", ["id", "claim_id"])
    namers = named_after(posts, ids).to_pydict()
    post_of = {id: id for id in ids} | dict(zip(namers["name"], namers["id"], strict=True))
    posts = posts.filter(pc.field("id").isin(pa.array(post_of.values(), pa.string())))
    claim_of = dict(zip(*posts.to_pydict().values(), strict=True))
    return {id: claim_of.get(post, id) for id, post in post_of.items()}


def as_claim_review(check: dict[str, Any], publisher: str | None) -> dict[str, Any]:
    """One of `checked_claims` as schema.org's ClaimReview."""
    value = _SCALE.get(check["rating"])
    rating = {"@type": "Rating", "alternateName": check["rating"]}
    rating |= {"ratingValue": value, "worstRating": 1, "bestRating": 5} if value else {}
    rating |= {"ratingExplanation": check["note"]} if "note" in check else {}
    made = {"datePublished": check["claimed"][:10]} if check["claimed"] else {}
    review = {
        "@context": "https://schema.org",
        "@type": "ClaimReview",
        "url": check.get("url"),
        "author": publisher and {"@type": "Organization", "name": publisher},
        "datePublished": check["date"],
        "claimReviewed": check["claim"],
        "itemReviewed": {"@type": "Claim", **made},
        "reviewRating": rating,
    }
    return {key: value for key, value in review.items() if value}
