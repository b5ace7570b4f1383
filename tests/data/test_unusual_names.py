"""Authors, times, links and further posts, found by what they hold and at any depth."""

import datetime as dt
import json

import pytest

from truthsift.data.errors import InputError

TIME = dt.datetime(2024, 3, 15, 9, 15, tzinfo=dt.UTC)
SAID, ANSWER = "The ferry is aground off the pier", "No it is at its berth as usual"
POST = {"id": "p100", "author": "ann", "time": str(TIME), "text": SAID}


def values(result, *names):
    return [tuple(row[name] for name in names) for row in result.rows]


@pytest.mark.parametrize(
    "record",
    [
        {"text": SAID, "creator": {"nick": "ann", "created": "2011-01-01"}, "at": str(TIME)},
        {"text": SAID, "info": {"writer": "ann", "sent": {"when": str(TIME)}}},
        {"text": SAID, "username": None, "poster": "ann", "time": "2h", "isoDate": str(TIME)},
        {"user": {"name": "ann"}, "date": str(TIME), "entry": {"id": "1", "text": SAID}},
        {"other": {"writer": "bo", "when": "2020-01-01", "text": ANSWER}, "text": SAID}
        | {"info": {"writer": "ann", "when": str(TIME)}},
    ],
)
def test_the_author_and_time_are_found_where_they_lie(read, record):
    assert values(read(json.dumps(record)), "source", "time", "text") == [("ann", TIME, SAID)]


@pytest.mark.parametrize("name", ["reposted_post", "rt", "inner"])
@pytest.mark.parametrize("own", ["", SAID])
def test_a_nested_post_with_no_words_added_is_reposted(read, name, own):
    result = read(json.dumps({"id": "p200", "author": "bo", "text": own, name: POST}))
    assert values(result, "source", "text", "repost_of") == [("bo", SAID, "p100")]


@pytest.mark.parametrize(
    ("name", "links"),
    [("shared", (None, None, "p100")), ("parentPost", ("p100", None, None)), ("x", (None,) * 3)],
)
def test_a_nested_post_with_words_added_is_linked_as_its_name_says(read, name, links):
    result = read(json.dumps({"id": "p200", "author": "bo", "text": ANSWER, name: POST}))
    assert values(result, "text", "reply_to", "repost_of", "quote_of") == [(ANSWER, *links)]


def test_a_table_tells_reposts_from_quotes_by_their_words(read):
    rows = f"1,,p100,{SAID}\n2,{ANSWER},p100,{SAID}\n3,RT @ann: The ferry,p100,{SAID}\n"
    result = read("id,text,rt_id,rt_text\n" + rows)
    links = [("p100", None), (None, "p100"), ("p100", None)]
    assert values(result, "repost_of", "quote_of") == links


def test_reposts_listed_in_a_post_are_read(read):
    shares = [{"user": "bo"}, {"user": "cy", "text": ANSWER}]
    result = read(json.dumps(POST | {"reposts": shares}))
    assert values(result, "source", "text", "repost_of", "quote_of")[1:] == [
        ("bo", SAID, "p100", None),
        ("cy", ANSWER, None, "p100"),
    ]


@pytest.mark.parametrize("wrapped", [False, True])
def test_any_list_of_signed_texts_answers_its_post(read, wrapped):
    talk = [{"user": {"name": "bo"}, "body": ANSWER}]
    others = {"tags": [{"text": "ferry"}], "edit_history": [POST]}
    result = read(json.dumps(POST | others | {"talk": {"page": talk} if wrapped else talk}))
    assert values(result, "source", "reply_to") == [("ann", None), ("bo", "p100")]


def test_the_account_that_is_retweeted_is_not_the_source(read):
    rows = f"RT @ann: {SAID},ann,bo\nRT @cy: {ANSWER},cy,di\n"
    assert values(read("text,from,by\n" + rows), "source") == [("bo",), ("di",)]


def test_a_column_of_handles_is_the_source_under_any_name(read):
    assert values(read(f"who,text\n@ann,{SAID}\n@bo,{ANSWER}\n"), "source") == [("@ann",), ("@bo",)]


@pytest.mark.parametrize(
    ("ours", "rows"),
    [("source", ["@ann,@bo", "@cy,@di"]), ("time", ["2024-03-15,2024-04-01"] * 2)],
)
def test_two_columns_that_may_give_one_field_are_named(read, ours, rows):
    table = f"one,two,text\n{rows[0]},{SAID}\n{rows[1]},{ANSWER}\n"
    with pytest.raises(InputError, match=f"'one', 'two' may each be the {ours}"):
        read(table)
    assert read(table, columns={ours: "two"}).columns[ours] == "two"


@pytest.mark.parametrize(
    ("text", "own"),
    [
        (f"&gt; {SAID}\n&gt;\n&gt; They say\n\n{ANSWER}", ANSWER),
        (f"Well.\n>{SAID}\n{ANSWER}\n> Sunk\n\nNor that", f"Well.\n{ANSWER}\nNor that"),
        (f"{ANSWER}//@ann:{SAID}", ANSWER),
        (f"> {SAID}\n> They say", None),
        (f"> {SAID}\n\nhttps://news.example/ferry", None),
        (">50 hurt\nThey say", None),
    ],
)
def test_an_unknown_forums_quotations_are_left_out(read, text, own):
    assert read(json.dumps({"by": "bo", "text": text})).texts == [own or text]


def test_a_tweets_list_is_no_quotation(read):
    text = f"> {SAID}\n{ANSWER}"
    assert read(json.dumps({"id": "1768566000000000001", "text": text})).texts == [text]


def test_youtubes_ids_name_the_parent_in_any_table(read):
    result = read(f"comment_id,text\nUgx1,{SAID}\nUgx1.9z,{ANSWER}\n")
    assert values(result, "reply_to") == [(None,), ("Ugx1",)]


def test_a_videos_address_gives_its_id_author_and_time(read):
    id = str(int(TIME.timestamp()) << 32)
    result = read(f"Video URL,Caption\nhttps://www.tiktok.com/@ann/video/{id},{SAID}\n")
    assert values(result, "id", "source", "time") == [(id, "ann", TIME)]


def test_weibos_app_is_no_source(read):
    result = read(f"id,source,url,text\n7,微博网页版,https://weibo.com/4410/RgQjMqAzb,{SAID}\n")
    assert values(result, "id", "source") == [("7", "4410")]


def test_a_mention_inside_a_text_is_no_post(read):
    mentions = {"text_entities": [{"type": "mention_name", "text": "Bo B", "user_id": 7}]}
    assert read(json.dumps(POST | mentions)).texts == [SAID]


def test_a_column_of_tweet_ids_dates_posts_that_have_no_time(read):
    id = int(TIME.timestamp()) * 1000 - 1_288_834_974_657 << 22 | 7
    assert values(read(f"own_tweet_id,text\n{id},{SAID}\n"), "time") == [(TIME,)]


def test_telegrams_addresses_name_the_channel_but_give_no_id(read):
    result = read(f"link,text\nhttps://t.me/quay/12,{SAID}\nhttps://t.me/s/pier/12,{ANSWER}\n")
    assert values(result, "source") == [("quay",), ("pier",)] and len({*values(result, "id")}) == 2
