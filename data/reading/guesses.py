"""A column's name is only a guess at what it holds. Here each guess meets the content."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats
from ..errors import InputError
from ..formats.layout import plain_layout
from .cells import as_text, distinct, is_empty, joined, mask, matches, tidy
from .drafting import THREADS, Candidates, Choices
from .fields import Fields, is_given
from .headers import listed
from .likeness import SENTENCE, alike, wordiest
from .options import ReadOptions
from .pieces import Fits
from .post_ids import DAY, SNOWFLAKE, TWEET_LINK, ZONE_STEP, in_micros, linked_posts, tweet_times
from .times import UNDATED, as_time, date_order

_SAMPLE = 2000
_MINUTE = 60e6  # in microseconds
_ENOUGH = 20  # rows, before a share says anything
_CONTAINER = r"""^(\[\s*)?[\[{]\s*(u?['"]|[\]}])|^\[\]$|^\w+\(\w+=|^<[\w.]+ object"""
_APP = (
    r"(?i)^<a href=|^twitter (for|web)|iphone|android|客户端|^微博|网页版|超话$"
    r"|^(web|ipad|tweetdeck|ifttt|hootsuite.*)$"
)
_HANDLES = ("screen_name", "username", "handle", "user_id")
_PLATFORM = r"(?i)^(twitter|x|reddit|facebook|instagram|youtube|tiktok|telegram|bluesky|weibo)$"
# A word that is not part of a link or a code, or one letter of a dense script.
_WORD = (
    r"""(^|[\s"'“‘(\[#@¿¡*>])\pL[\pL\pM]*([\s'’,!?)"”*<…-]|[.:](\s|$)|$)"""
    r"|[\p{Han}\p{Hiragana}\p{Thai}]"
)


class _Sample:
    """Rows from all over a group, as text."""

    def __init__(self, choices: Choices) -> None:
        self._choices = choices
        self.rows = np.arange(0, choices.fields.rows, choices.fields.rows // _SAMPLE + 1)

    def __getitem__(self, ours: str) -> Candidates:
        guessed = self._choices.guessed.get(ours, {})
        return {path: tidy(cells.take(self.rows), names=True) for path, cells in guessed.items()}

    def best(self, ours: str, unless: Iterable[str] = ()) -> pa.Array:
        named = self._choices.named.get(ours, {}).values()
        found = [as_text(each.take(self.rows)) for each in named]
        found += [cells for path, cells in self[ours].items() if path not in unless]
        return pc.coalesce(*found, pa.nulls(len(self.rows), pa.string()))


def judge_guesses(choices: Choices, options: ReadOptions) -> Fits:
    """For each guess, whether the content bears it out. Where none is left, more are tried."""
    sample = _Sample(choices)
    fits = _fits(sample, options)
    for ours in (each for each in choices.guessed if each not in (*options.columns, "text")):
        fit = [cells for path, cells in sample[ours].items() if fits.get((ours, path), True)]
        if all(is_empty(it) or (ours == "time" and _share(it, UNDATED) > 0.5) for it in fit):
            if choices.widen(ours):
                fits = _fits(sample, options)
            elif ours in ("source", "time"):
                _refuse_rivals(choices.fields, ours)
    return {(ours, path): True for ours, paths in choices.guessed.items() for path in paths} | fits


def _refuse_rivals(fields: Fields, ours: str) -> None:
    for like in plain_layout().resembles[ours]:
        if like.sole and len(rivals := alike(fields, like)) > 1:
            raise InputError(f"{listed(rivals)} may each be the {ours}; use --column {ours}=NAME")


def _fits(sample: _Sample, options: ReadOptions) -> Fits:
    counts = {*_where(sample["reposted"], lambda it: _share(it, "(?i)^(true|false|yes|no)$") < 0.9)}
    unfit = {
        "id": _unfit_ids(sample),
        "source": _unfit_sources(sample),
        "source_id": {*_where(sample["source_id"], _is_no_key, sample)} - {"source_id"},
        "chat": _where(sample["chat"], _shares_its_numbers, sample),
        "text": _unfit_texts(sample["text"], not is_empty(sample.best("title"))),
        "title": _where(sample["title"], _is_shared_title, sample),
        "time": _unfit_times(sample, options),
        "url": _where(sample["url"], _leads_elsewhere, sample.best("id")),
        "reply_to": [*_where(sample["reply_to"], _names_no_post, sample), *_unfit_threads(sample)],
        "repost_of": _where(sample["repost_of"], _names_no_post, sample),
        "reposted": counts & {"retweet", "repost"},
        "quote_of": _where(sample["quote_of"], _names_no_post, sample),
    }
    return {(ours, path): False for ours, paths in unfit.items() for path in paths}


def _where(candidates: Candidates, holds: Callable[..., bool], *others: object) -> Iterable[str]:
    return [path for path, it in candidates.items() if not is_empty(it) and holds(it, *others)]


def _share(cells: pa.Array, pattern: str) -> float:
    """Of the cells that are filled."""
    return float(matches(cells, pattern).sum()) / max(1, len(cells) - cells.null_count)


def _is_shared(ids: pa.Array, sample: _Sample) -> bool:
    """Whether several texts have each id, and not because it was rounded."""
    repeated = not ids.null_count and 2 * distinct(ids) <= distinct(sample.best("text"))
    return repeated and _share(ids, r"(?i)e\+|000$") < 0.5


def _unfit_ids(sample: _Sample) -> Iterator[str]:
    """Not the id of what comments are under, nor a row number where replies name another id."""
    links = pc.coalesce(sample.best("reply_to", THREADS), sample.best("repost_of")).drop_null()
    fit = {}
    for path, cells in sample["id"].items():
        if _share(cells, _CONTAINER) > 0.5 or (path != "id" and _is_shared(cells, sample)):
            yield path
        else:
            fit[path] = distinct(cells) == len(cells) and mask(pc.is_in(links, cells)).any()
    if any(fit.values()):
        yield from itertools.takewhile(lambda path: not fit[path], fit)


def _unfit_sources(sample: _Sample) -> Iterator[str]:
    candidates, links = sample["source"], sample.best("url")
    retweeted = pc.struct_field(pc.extract_regex(sample.best("text"), r"^RT @(?P<it>\w+)"), "it")
    fit, tweets = dict(candidates), _share(links, TWEET_LINK) > 0.5
    # A tweet's address names its author better than a name that is only shown.
    addressed = tweets and not linked_posts(links)[0].null_count
    handles = [distinct(cells) for path, cells in fit.items() if path.endswith(_HANDLES)]
    for path, cells in candidates.items():
        app = path == "source" and (
            _share(cells, _APP) > 0.2
            or _share(cells, _PLATFORM) > 0.99
            or (tweets and "author" in fit)
            or 2 * distinct(cells) <= max(handles, default=-1)
        )
        shown = addressed and _share(cells, r"^@?\w*$|^b'|://") < 0.7
        original = 2 * mask(pc.equal(cells, retweeted)).sum() > len(cells) - cells.null_count > 1
        if app or shown or original or _share(cells, _CONTAINER) > 0.5:
            del fit[path]
            yield path
    # One value throughout is the account of a timeline, unless another column tells authors apart.
    most = max(map(distinct, fit.values()), default=0)
    yield from _where(fit, lambda cells: distinct(cells) == 1 and most > 1 and not cells.null_count)


def _is_no_key(keys: pa.Array, sample: _Sample) -> bool:
    """A key is needed beside names that are only shown, and must tell them apart."""
    names = sample.best("source", ["source"])
    return _share(names, r"\S \S") < 0.1 or distinct(keys) < 0.9 * distinct(names)


def _shares_its_numbers(chats: pa.Array, sample: _Sample) -> bool:
    ids = sample.best("id")
    telegram = "message_id" in sample["id"] or _share(chats, r"^@|t\.me/|^-100") > 0.5
    clashing = distinct(joined(chats, ":", ids)) > distinct(ids)
    return _share(ids, r"^\d{1,8}$") < 0.9 or not (telegram or clashing)


def _unfit_threads(sample: _Sample) -> Iterator[str]:
    """A thread's column must name a post of the file, a tweet, or what comments are under."""
    ids = sample.best("id")
    for path, cells in sample["reply_to"].items():
        answers = mask(pc.and_(pc.is_in(cells, ids), pc.not_equal(cells, ids))).any()
        tweets = path == "conversation_id" and _share(cells, SNOWFLAKE) > 0.5
        commented = "comment_id" in sample["id"] or _is_shared(cells, sample)
        if path in THREADS and not (answers or tweets or (commented and path == "post_id")):
            yield path


def _unfit_texts(candidates: Candidates, titled: bool) -> Iterable[str]:
    def is_wordless(cells: pa.Array) -> bool:
        return _share(cells, _WORD) < 0.3 or _share(cells, _CONTAINER) > 0.5

    unfit = list(_where(candidates, is_wordless))
    # A label such as "photo" is a word, but the posts are where the sentences are.
    if any(_share(cells, SENTENCE) > 0.3 for cells in candidates.values()):
        unfit += _where(candidates, lambda cells: not _share(cells, r"\S \S|[^\x00-\x7f]"))
    filled = [path for path, cells in candidates.items() if not is_empty(cells)]
    return unfit if titled or set(filled) - set(unfit) else []


def _is_shared_title(titles: pa.Array, sample: _Sample) -> bool:
    """In a table of comments, the title is that of the video or thread that they are under."""
    bodies = sample.best("text")
    both = mask(pc.and_(titles.is_valid(), bodies.is_valid()))
    return 2 * distinct(titles.filter(both)) <= distinct(bodies.filter(both)) > 0


def _names_no_post(cells: pa.Array, sample: _Sample) -> bool:
    ids = sample.best("id")
    handles = pc.is_in(pc.ascii_lower(cells.drop_null()), pc.ascii_lower(sample.best("source")))
    known = pc.is_in(cells.drop_null(), ids)
    if mask(handles).sum() > mask(known).sum() and not is_empty(ids):
        return True
    if 2 * mask(known).sum() > len(known):
        return False
    numbered = _share(ids, r"^\d+$") > 0.9 and _share(cells, r"\d") < 0.5
    numbered |= is_empty(ids) and _share(cells, r"^\d+(\.0)?$|^t[13]_|://|E\+") < 0.5
    return numbered or _share(cells, rf"{_CONTAINER}|^@|\S \S|(?i)^(true|false)$") > 0.5


def _leads_elsewhere(links: pa.Array, ids: pa.Array) -> bool:
    """A link to the author's home page, or to an article, is not where the post can be seen."""
    if _share(ids, SNOWFLAKE) > 0.9:
        pairs = zip(ids.to_pylist(), links.to_pylist(), strict=True)
        own = [str(id) in link for id, link in pairs if link]
        return sum(own) < len(own) / 2 and _share(links, TWEET_LINK) < 0.9
    return _share(links, r"://t\.co/|\.(png|jpe?g|gif|mp4)$") > 0.3


def _unfit_times(sample: _Sample, options: ReadOptions) -> set[str]:
    """Keep the columns that tell best: readable, in step with the ids, and exact."""
    candidates = {path: cells for path, cells in sample["time"].items() if not is_empty(cells)}
    relative = set(_where(candidates, lambda cells: _share(cells, UNDATED) > 0.5))
    if len(candidates) - len(relative) < 2:
        return relative if len(relative) < len(candidates) else set()
    made = in_micros(tweet_times(sample.best("id")))
    read = {path: _Times.of(candidates[path], options) for path in candidates.keys() - relative}
    ranks = {path: (each.readable, _are_near(each.micros, made)) for path, each in read.items()}
    best = {path: read[path] for path in read if ranks[path] == max(ranks.values())}
    kept = {p for p in best if not any(other.betters(best[p]) for other in best.values())}
    # A time that many rows share is that of the video or thread that they are under.
    counts = {path: distinct(candidates[path]) for path in kept}
    varied = {path for path in kept if 2 * counts[path] > max(counts.values())}
    kept = {p for p in kept if p in varied or p == "time" or not np.nansum(best[p].micros % DAY)}
    # A database notes when a row was stored. What was "created" long before may be the account.
    posted = [best[path].micros for path in varied if "creat" not in path.lower()]
    stored = {p for p in kept if any(_is_long_after(best[p].micros, each) for each in posted)}
    return candidates.keys() - (kept - (stored - {"time"}))


def _is_long_after(times: Floats, others: Floats) -> bool:
    return bool((times - others > 2 * DAY).mean() > 0.5 and not (times < others - DAY).any())


class _Times(NamedTuple):
    micros: Floats
    readable: bool
    zoned: bool

    @staticmethod
    def of(cells: pa.Array, options: ReadOptions) -> "_Times":
        order = options.date_order or date_order(cells) or "day-first"
        micros, moved = (
            in_micros(as_time(cells, ReadOptions(timezone=zone, date_order=order))[0])
            for zone in ("UTC", "+01:00")
        )
        readable = np.isfinite(micros).sum() > (len(cells) - cells.null_count) / 2
        return _Times(micros, bool(readable), bool((micros == moved).any()))

    def betters(self, other: "_Times") -> bool:
        """Whether `other` gives the same moments, but as a bare date or by a local clock."""
        if not _are_near(self.micros, other.micros) or not np.nansum(self.micros % DAY):
            return False
        gaps = self.micros - other.micros
        apart = np.nanstd(gaps) < ZONE_STEP / 3 or (gaps % ZONE_STEP < _MINUTE).any()
        local = self.zoned and not other.zoned and apart
        return bool(local or not np.nansum(other.micros % DAY))


def _are_near(times: Floats, others: Floats) -> bool:
    return bool((np.abs(times - others) <= 2 * DAY).mean() > 0.5)


def refuse_wordless(texts: pa.Array, origins: list[str], fields: Fields) -> None:
    """Stop if the column that was taken for the text cannot be it."""
    sample = texts[:: len(texts) // _SAMPLE + 1]
    worded = matches(sample, _WORD) & ~matches(sample, _CONTAINER)
    if (len(sample) >= _ENOUGH and worded.mean() < 0.2) or (
        len(sample) > 2 and not is_given(sample).any()
    ):
        other = wordiest(fields)
        advice = f"perhaps --column text={other}" if other else "name it with --column text=NAME"
        raise InputError(
            f"{origins[0]!r} was taken for the text, but is mostly empty or not words; {advice}"
        )
