"""The columns of every table that is read or written, each defined once."""

from collections.abc import Sequence

import pyarrow as pa

TIME = pa.timestamp("us", tz="UTC")


def _schema(**columns: pa.DataType) -> pa.Schema:
    return pa.schema(list(columns.items()))


# What every reader gives. `id` and `text` are never null.
POSTS = _schema(
    id=pa.string(),
    source=pa.string(),  # the handle, as shown
    source_id=pa.string(),  # the account's lasting key, where handles can change; else null
    time=TIME,
    text=pa.string(),
    reply_to=pa.string(),
    repost_of=pa.string(),
    quote_of=pa.string(),
    url=pa.string(),  # where the post itself can be seen
    links=pa.string(),  # the links that it shares, expanded, with spaces between them
    language=pa.string(),
    edited=TIME,  # when this version was written
    edit_of=pa.string(),  # the first version's id, where an edit gets an id of its own
    source_verified=pa.bool_(),
    source_followers=pa.int64(),
    source_created=TIME,
    # Where a user gives these, they replace the stage that would compute them.
    claim=pa.string(),
    attitude=pa.float64(),
    uncertainty=pa.float64(),
    independence=pa.float64(),
)

KEPT_PREFIX = "input_"


def with_kept(names: Sequence[str]) -> pa.Schema:
    """`POSTS`, and then the columns of the input that the user asked to keep."""
    return pa.schema([*POSTS, *((KEPT_PREFIX + name, pa.string()) for name in names)])


REJECTS = _schema(file=pa.string(), line=pa.int64(), reason=pa.string(), record=pa.string())

SCORED_POSTS = _schema(
    id=pa.string(),
    source=pa.string(),
    time=TIME,
    text=pa.string(),
    claim_id=pa.string(),
    story_id=pa.string(),
    attitude=pa.float64(),
    uncertainty=pa.float64(),
    independence=pa.float64(),
    credibility=pa.float64(),
    copy=pa.bool_(),
    reply_to=pa.string(),
    repost_of=pa.string(),
    url=pa.string(),
)

# Largest reach first.
CLAIMS = _schema(
    claim_id=pa.string(),
    text=pa.string(),
    probability=pa.float64(),
    verdict=pa.string(),  # true, false or unverified
    reason=pa.string(),  # why, in a few words
    posts=pa.int64(),
    posts_for=pa.int64(),
    posts_against=pa.int64(),
    copies=pa.int64(),
    sources_for=pa.int64(),  # independent sources
    sources_against=pa.int64(),
    first_time=TIME,  # of the first post that asserts it, or else of its first post
    set_by_analyst=pa.string(),  # all that a person set, such as "verdict, merged"; else null
    # What the default's probability is made of. Other methods give the sums of credibility.
    support=pa.float64(),
    denial=pa.float64(),
    superseded=pa.bool_(),
    story_id=pa.string(),  # the id of the claim that heads its story
    posts_elsewhere=pa.int64(),  # of `posts_against`: corrections that are not among its `posts`
    former_ids=pa.string(),  # of claims that were merged into it, with spaces between
    read_closely=pa.bool_(),
    confirmation=pa.float64(),
    audience=pa.float64(),
    toll_rose=pa.bool_(),  # superseded only by a higher toll, so perhaps right when posted
    priority=pa.float64(),  # the highest is checked first; 0 if it needs no check
    priority_reason=pa.string(),
    machine_text=pa.string(),  # the claim as a language model worded it
    questions=pa.float64(),  # the posts that ask if it is true, or object in an aside
)

# The posts shown for each claim. Roles: "statement", "first" (to assert it), "for", "against",
# "correction", and "edited" (by the analyst).
EVIDENCE = _schema(
    claim_id=pa.string(),
    role=pa.string(),
    post_id=pa.string(),
    source=pa.string(),
    time=TIME,
    text=pa.string(),
    url=pa.string(),
    weight=pa.float64(),
    set_by_analyst=pa.bool_(),
)

# Claims that exclude one another. Relations: "rival", "superseded by", "supersedes".
RIVALS = _schema(claim_id=pa.string(), rival_id=pa.string(), relation=pa.string())

# Posts per interval, where there are any. A null `claim_id` is the whole event.
# The interval's length is `spread_seconds` in run.json.
SPREAD = _schema(
    claim_id=pa.string(),
    time=TIME,
    asserting=pa.int64(),
    denying=pa.int64(),
    copied=pa.int64(),
    other=pa.int64(),
)

# The links most shared on each claim.
LINKS = _schema(claim_id=pa.string(), url=pa.string(), posts=pa.int64())

# Each post's report on its own claim, in time order: rows of the sources and claims tables, the
# credibility and, for a copy, the source that it copies (else -1).
# A post with no source is a source of its own, numbered after those in the table.
REPORTS = _schema(
    source=pa.int32(),
    claim=pa.int32(),
    credibility=pa.float64(),
    copy=pa.bool_(),
    parent=pa.int32(),
)

# The entries of the TSC that the method read, numbered as above. The default's are weighed by
# their place in the event, and include corrections from posts on other claims.
TSC = _schema(source=pa.int32(), claim=pa.int32(), credibility=pa.float64())

SOURCES = _schema(
    source=pa.string(),
    reliability=pa.float64(),
    weight=pa.float64(),  # the evidence behind the reliability
    posts=pa.int64(),
    claims=pa.int64(),
    group=pa.int64(),  # accounts that post in concert share a number; else null
    set_by_analyst=pa.string(),  # "trusted" or "ignored"; else null
)

TIMELINE = _schema(
    variable=pa.string(),
    time=TIME,
    value=pa.string(),  # in hindsight
    probability=pa.float64(),
    value_then=pa.string(),  # as it could have been known at the interval's end
    probability_then=pa.float64(),
    sources=pa.int64(),  # the independent sources that report the value
    sources_then=pa.int64(),
    tied=pa.bool_(),  # whether another value is as likely in hindsight
)

# Every value that was reported for a variable in an interval, right or wrong.
REPORTED = _schema(
    variable=pa.string(), time=TIME, value=pa.string(), weight=pa.float64(), posts=pa.int64()
)

# The posts behind each change of a timeline. `time` is the interval in which it changed.
CHANGES = _schema(
    variable=pa.string(),
    time=TIME,
    value=pa.string(),
    post_id=pa.string(),
    source=pa.string(),
    post_time=TIME,
    text=pa.string(),
    url=pa.string(),
    weight=pa.float64(),
)

# Published fact-checks, as every reader of them gives them.
CHECKS = _schema(
    claim=pa.string(),  # the words that were checked; null for a note on a post
    title=pa.string(),
    rating=pa.string(),  # in the publisher's words
    holds=pa.bool_(),  # what that says of the claim; null if it is mixed or unknown
    url=pa.string(),
    publisher=pa.string(),
    date=TIME,  # when the check was published
    claimed=TIME,  # when the claim was made
    post_id=pa.string(),  # the post that a Community Note is on
)

# The published checks nearest to each claim. Relations: "same", "opposite", "related".
FACT_CHECKS = _schema(
    claim_id=pa.string(),
    rank=pa.int64(),
    relation=pa.string(),
    url=pa.string(),
    publisher=pa.string(),
    rating=pa.string(),
    claim=pa.string(),
    title=pa.string(),
    date=TIME,
    post_id=pa.string(),
    score=pa.float64(),  # the probability that both are about one claim
    confirmed=pa.bool_(),
    implies=pa.string(),  # the verdict that it gives our claim; null if it gives none
    why=pa.string(),  # what set the relation
)
