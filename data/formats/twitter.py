"""What all formats of tweets share. Tweets keep their bare ids."""

import pyarrow.compute as pc

from ..reading.cells import joined, mask, tidy, unescape_entities, without
from .base import Draft


def finish(draft: Draft) -> Draft:
    """Finish tweets whose text is as the API gave it."""
    return finish_unescaped(draft | {"text": unescape_entities(draft["text"])})


def finish_unescaped(draft: Draft) -> Draft:
    handle, account = draft["source"], tidy(draft["source_id"])
    # A retweet of a reply or a quote may repeat that tweet's links.
    retweet = mask(tidy(draft["repost_of"]).is_valid())
    return draft | {
        "source": pc.coalesce(handle, account),
        "source_id": joined("twitter:", account),
        "reply_to": without(draft["reply_to"], retweet),
        "quote_of": without(draft["quote_of"], retweet),
        "url": joined("https://x.com/", handle.fill_null("i"), "/status/", draft["id"]),
    }
