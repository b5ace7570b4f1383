"""Files that people's own scripts and apps write, with no usual names or no header at all."""

import datetime as dt
import json
import random

import pandas as pd
import pyarrow as pa
import pytest

from truthsift.data.errors import InputError
from truthsift.data.formats.layout import Layout
from truthsift.data.reading.files import find_files
from truthsift.data.reading.inspection import inspect_files
from truthsift.data.reading.options import ReadOptions
from truthsift.data.reading.text import plain_text

TIMES = [dt.datetime(2024, 3, 15, 9, minute, tzinfo=dt.UTC) for minute in (15, 22)]
TEXTS = ["The ferry is aground off the pier", "No it is at its berth as usual"]


def column(result, name):
    return result.table[name].to_pylist()


def two(header, first, second):
    return f"{header},text\n{first},{TEXTS[0]}\n{second},{TEXTS[1]}\n"


@pytest.mark.parametrize("seed", range(8))
def test_columns_are_found_by_their_content_in_any_order(read, seed):
    rng, count = random.Random(seed), 60
    times = [TIMES[0] + dt.timedelta(minutes=n) for n in range(count)]
    truth = {
        "id": [str(4_800_000_000_000_001 + 7 * n) for n in range(count)],
        "source": [f"{rng.choice(['ann', 'bo'])}_{n}" for n in range(count)],
        "text": [f"{rng.choice(TEXTS)} {n}" for n in range(count)],
        "time": times,
    }
    others = [rng.choices(["calm", "angry"], k=count), rng.choices(range(99), k=count)]
    columns = rng.sample([*truth.values(), *others], 6)
    separator = rng.choice(",;\t")
    rows = [separator.join(map(str, row)) for row in zip(*columns, strict=True)]
    header = [separator.join("012345")] * (seed % 2)
    result = read("\ufeff" + "\n".join(header + rows), size=rng.choice([900, 1 << 20]))
    assert {name: column(result, name) for name in truth} == truth
    assert "only column of sentences" in result.notes[0]


def test_later_rows_are_read_as_the_first_were(read):
    rows = [f"{n},{TEXTS[0]} {n}" for n in range(40)] + [f"{n},Yes" for n in range(40, 400)]
    assert len(read("nr,gezegd\n" + "\n".join(rows), size=1200, checked=False).posts) == 400


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"a,b\n{TEXTS[0]},{TEXTS[1]}\n{TEXTS[1]},{TEXTS[0]}\n", "no text column among 'a', 'b'"),
        (f"screen_name,description\nann,{TEXTS[0]}\nbo,{TEXTS[1]}\n", "perhaps 'description'"),
        (
            f"{TEXTS[0]}, they say\n{TEXTS[1]}\nWe saw it, and so, too, did he\n",
            "perhaps 'column1'",
        ),
        (json.dumps([["ann", TEXTS[0]], ["bo", TEXTS[1]]]), "holds no JSON objects"),
    ],
)
def test_a_file_whose_text_is_in_doubt_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_lines_of_prose_are_read_once_their_column_is_named(read):
    lines = [f"{TEXTS[0]}, they say", TEXTS[1], "We saw it, and so, too, did he"]
    assert read("\n".join(lines), columns={"text": "column1"}).texts == lines


def test_dated_sentences_without_a_header_are_no_side_file(read_inputs, tmp_path):
    (tmp_path / "a.csv").write_text(two("user", "ann", "bo"))
    (tmp_path / "b.csv").write_text("".join(f"2024-03-15 09:15,{text}\n" for text in TEXTS))
    with pytest.raises(InputError, match=r"b\.csv.*perhaps 'column2'"):
        read_inputs(tmp_path)


def test_names_in_other_scripts(read):
    (post,) = read("Автор;ДАТА;Текст\nанна;15 марта 2024 г. 09:15;Паром на мели\n").posts
    assert (post["source"], post["time"], post["text"]) == ("анна", TIMES[0], "Паром на мели")


@pytest.mark.parametrize(
    ("written", "month"),
    [("15 de enero de 2024", 1), ("15 ago. 2024", 8), ("15 juil. 2024", 7), ("15. März 2024", 3)],
)
def test_months_in_other_languages(read, written, month):
    assert column(read(f"date,text\n{written} 09:15,a\n"), "time") == [
        TIMES[0].replace(month=month)
    ]


@pytest.mark.parametrize(
    "shown", ["Mar 5", "2 days ago", "5h", "03-27", "昨天 04:44", "hace 2 días"]
)
def test_a_post_with_no_full_date_is_kept_without_one(read, shown):
    result = read(two("date", shown, "2024-03-15 09:22"))
    assert column(result, "time") == [None, TIMES[1]] and shown in result.notes[0]


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("created_at,timestamp", "2024-09-01 08:00,{}", "2024-09-01 08:01,{}"),
        ("timestamp,published", "2024-03-15 14:45:51,{}Z", "2024-03-15 14:52:44,{}Z"),
        ("published_at,timestamp", "2024-01-02 10:00,{}", "2024-01-02 10:00,{}"),
        ("created,timestamp", "2011-01-02 10:00,{}", "2012-01-02 10:00,{}"),
    ],
    ids=["stored", "received", "the video's", "the account's"],
)
def test_the_posts_own_time_is_taken(read, header, first, second):
    rows = first.format("2024-03-15T09:15:00"), second.format("2024-03-15T09:22:00")
    assert column(read(two(header, *rows)), "time") == TIMES


def test_tiktoks_ids_show_the_zone_of_a_local_time(read):
    ids = [(int(time.timestamp()) - 12) << 32 | 77 for time in TIMES]
    rows = [
        f"{id},{time - dt.timedelta(hours=5):%FT%T},a" for id, time in zip(ids, TIMES, strict=True)
    ]
    result = read("\n".join(["video_id,video_timestamp,video_description", *rows]))
    assert column(result, "time") == TIMES


def test_handles_are_no_replies_in_a_table_without_ids(read):
    assert column(read(two("user,in_reply_to", "ann,", "bo,cy77")), "reply_to") == [None, None]


def test_a_flattened_wrapper_is_looked_into(read):
    header = "kind,data.id,data.subreddit,data.created_utc,data.author,data.title,data.selftext"
    (post,) = read(f"{header}\nt3,ab,quay,1710494100,ann,Aground,{TEXTS[0]}\n").posts
    assert post == {
        "id": "t3_ab",
        "source": "ann",
        "time": TIMES[0],
        "text": f"Aground\n\n{TEXTS[0]}",
    }


def test_comments_that_are_listed_as_bare_sentences(read):
    listed = [TEXTS[1], "[deleted]", "Wow"]
    in_a_cell = read(f'subreddit,title,comment\nquay,Aground,"{listed}"\n')
    assert in_a_cell.texts == ["Aground", TEXTS[1], "Wow"]
    assert read(json.dumps([{"videoId": "a", "comments": listed}])).texts == [TEXTS[1], "Wow"]


def test_a_row_about_an_account_is_no_post(read):
    result = read(f"user,followers,text\nann,40,\nann,,{TEXTS[0]}\n")
    assert result.texts == TEXTS[:1] and result.skipped == {"empty row": 1}


def test_an_open_quote_near_the_end_of_a_file(read):
    texts = ["Gone", '"Gone, he said', "No"]
    assert read("id\ttext\n" + "".join(f"{n}\t{t}\n" for n, t in enumerate(texts))).texts == texts


@pytest.mark.parametrize(
    ("saved", "plain"),
    [
        ("It’s the café 🛟".encode().decode("cp1252"), "It’s the café 🛟"),
        (
            r"Aground\n\nat the\xa0pier \xe2\x80\x94 it\'s true",
            "Aground\n\nat the pier — it's true",
        ),
        (r"See C:\new\notes.txt", r"See C:\new\notes.txt"),
        ("IRMÃ É NÃO, âme", "IRMÃ É NÃO, âme"),
    ],
)
def test_a_scripts_garbling_is_undone(saved, plain):
    assert plain_text(pa.array([saved]), "html").to_pylist() == [plain]


def test_texts_that_python_printed():
    texts = ["It's aground", "Off the\npier", 'He said "no"']
    assert plain_text(pa.array(map(repr, texts)), "html").to_pylist() == texts


@pytest.mark.parametrize("size", [70, 1 << 20])
@pytest.mark.parametrize(
    ("start", "omitted"),
    [
        ("[15/03/24, 9:{}:00\u202fAM] ", "\u200eimagen omitida"),
        ("3/15/24, 9:{} AM - ", "<Media omitted>"),
        ("15.03.24, 09:{} – ", "<Medien ausgeschlossen>"),
    ],
)
def test_a_whatsapp_group(read, start, omitted, size):
    said = [(15, "Ann: Aground:\n\noff the pier"), (16, "Ann added Cy"), (17, f"Cy: {omitted}")]
    lines = [start.format(minute) + words for minute, words in [*said, (22, "+1 555 0100: No")]]
    result = read("\r\n".join(lines), size=size)
    assert [(post["source"], post["time"], post["text"]) for post in result.posts] == [
        ("Ann", TIMES[0], "Aground:\n\noff the pier"),
        ("+1 555 0100", TIMES[1], "No"),
    ]
    assert result.skipped == {"service message": 2}


def test_a_whatsapp_chat_of_two_is_private(read):
    with pytest.raises(InputError, match=r"direct message \(2\)"):
        read("3/15/24, 9:15 AM - Ann: Aground\n3/15/24, 9:22 AM - Bo: No\n")


STATUS = "http://twitter.com/ann/statuses/17"
AT = "at://did:plc:a/app.bsky.feed.post/1"
SERVICES = {
    "Slack": [
        {
            "type": "message",
            "ts": "1710494100.000000",
            "user": "ann",
            "thread_ts": "1710494100.000000",
        },
        {
            "type": "message",
            "ts": "1710494520.000000",
            "user": "bo",
            "thread_ts": "1710494100.000000",
        },
    ],
    "VK": [
        {"id": 5, "owner_id": -7, "from_id": "ann", "date": 1710494100},
        {"id": 6, "owner_id": -7, "from_id": "bo", "date": 1710494520, "post_id": 5},
    ],
    "4chan": [
        {"no": 41000001, "resto": 0, "time": 1710494100, "trip": "ann", "com": TEXTS[0]},
        {"no": 41000002, "resto": 41000001, "time": 1710494520, "trip": "bo", "com": TEXTS[1]},
    ],
    "Brandwatch": [
        {
            "Query Id": 1,
            "Url": STATUS,
            "Author": "ann",
            "Date": "2024-03-15 09:15:00.0",
            "Full Text": TEXTS[0],
        },
        {
            "Query Id": 1,
            "Url": "http://a.example",
            "Domain": "bo",
            "Date": "2024-03-15 09:22:00.0",
            "Full Text": TEXTS[1],
            "Twitter Reply to": STATUS,
        },
    ],
    "plain": [
        {"id": 71, "by": "ann", "time": 1710494100},
        {"id": 72, "by": "bo", "time": 1710494520, "parent": 71},
    ],
    "Bluesky": [
        {"uri": AT, "cid": "x", "author": "ann", "createdAt": "2024-03-15T09:15:00Z"},
        {
            "uri": AT + "2",
            "cid": "y",
            "author": "bo",
            "createdAt": "2024-03-15T09:22:00Z",
            "reply_parent": AT,
        },
    ],
    "PRAW table": [
        {
            "id": "a",
            "parent_id": "t3_z",
            "username": "ann",
            "date": "2024-03-15 09:15",
            "content": TEXTS[0],
        },
        {
            "id": "b",
            "parent_id": "t1_a",
            "username": "bo",
            "date": "2024-03-15 09:22",
            "content": TEXTS[1],
        },
    ],
}


@pytest.mark.parametrize("name", SERVICES)
def test_a_post_and_its_reply(read, name):
    records = [
        record if text in record.values() else record | {"text": text}
        for record, text in zip(SERVICES[name], TEXTS, strict=True)
    ]
    result = read(json.dumps(records))
    assert result.formats == {name: 2} and result.texts == TEXTS
    assert column(result, "time") == TIMES and column(result, "source") == ["ann", "bo"]
    first, second = result.rows
    assert second["reply_to"] == first["id"] and first["reply_to"] in (None, "t3_z")


@pytest.mark.parametrize(
    "content",
    [
        f"Date,URL,Hit Sentence,Source,Influencer\n15-Mar-2024 09:15AM,,{TEXTS[0]},Twitter,ann\n",
        f'user_posted,name,description,date_posted\nann,Ann,{TEXTS[0]},"""2024-03-15T09:15:00Z"""\n',
    ],
    ids=["Meltwater", "Bright Data"],
)
def test_a_vendors_table(read, content):
    (post,) = read(content).posts
    assert (post["source"], post["time"], post["text"]) == ("ann", TIMES[0], TEXTS[0])


def test_a_pattern_that_arrow_cannot_run_is_named(read):
    with pytest.raises(InputError, match=r"layout 'own': '\(\?!a\)'"):
        read("text\na\n", layouts=(Layout("own", ("text=(?!a)",)),))


TWEETS = ["1764942677406687233", "1764944439014367240"]


@pytest.mark.parametrize(
    "cell",
    [
        "[<ReferencedTweet id=7 type=quoted>, <ReferencedTweet id=5 type=replied_to>]",
        "[<ReferencedTweet id=5 type='replied_to', <ReferencedTweet id=7 type='quoted']",
        'list(type = c(""quoted"", ""replied_to""), id = c(""7"", ""5""))',
    ],
)
def test_objects_that_a_script_printed_are_entered(read, cell):
    result = read(two("id,referenced_tweets", "5,NULL", f'6,"{cell}"'))
    assert (column(result, "reply_to"), column(result, "quote_of")) == ([None, "5"], [None, "7"])


def test_each_chat_numbers_its_own_messages(read):
    answer = '"MessageReplyHeader(reply_to_msg_id=5, reply_to_top_id=None)"'
    result = read(two("channel,id,reply_to", "quay,5,", "port,5,") + f"port,6,{answer},It is not\n")
    assert column(result, "id") == ["quay:5", "port:5", "port:6"]
    assert column(result, "reply_to") == [None, None, "port:5"]
    assert column(read(two("channel,id", "quay,1", "port,2")), "id") == ["1", "2"]


def test_two_people_who_show_one_name_are_told_apart(read):
    result = read(two("authorDisplayName,authorChannelId", "Ann Lee,UC1", "Ann Lee,UC2"))
    assert column(result, "source_id") == ["UC1", "UC2"]
    owners = read(two("author,user_id", "Ann Lee,7", "Bo Lee,7"))
    assert column(owners, "source_id") == [None, None]


@pytest.mark.parametrize(
    ("header", "first", "second", "answered"),
    [
        ("id,thread_id", "5,5", "6,5", [None, "5"]),
        ("id,conversation_id", "5,90", "6,90", [None, None]),
        ("id,post_id", "1,81", "2,82", [None, None]),
        ("comment_id,post_id,parent_id", "c1,p,", "c2,p,c1", ["p", "c1"]),
    ],
)
def test_a_thread_stands_in_for_a_missing_parent(read, header, first, second, answered):
    assert column(read(two(header, first, second)), "reply_to") == answered


def test_a_posts_own_address_restores_its_id(read):
    links = [f"https://x.com/ann/status/{each}" for each in TWEETS]
    rows = f"1.76494E+18,Ann,{links[0]}", f"1.76494E+18,bo,{links[1]}"
    own, reposted = column(read(two("id_str,from_user,status_url", *rows)), "id")
    assert own == TWEETS[0] and reposted.startswith("1.76494E+18~")
    assert column(read(two("url", *links)), "id") == TWEETS


def test_a_reddit_permalink_gives_the_comments_id(read):
    rows = "t3_s,/r/quay/comments/s/ferry/a1/", "t1_a1,/r/quay/comments/s/ferry/a2/"
    assert column(read(two("parent_id,permalink", *rows)), "id") == ["t1_a1", "t1_a2"]


def test_a_removed_text_is_no_claim(read):
    assert read(f"text\n{TEXTS[0]}\n[deleted]\n[removed]\n").texts == TEXTS[:1]


@pytest.mark.parametrize("start", [",0\n0,{}\n1,{}\n", "ann;{};3\nbo;{};4\n"])
def test_a_short_first_post_is_not_taken_for_the_header(read, start):
    texts = ["The ferry is aground", "It is at its berth"]
    assert read(start.format(*texts)).texts == texts


@pytest.mark.parametrize("second", ["text,user,date", "Author,Created At,Message"])
def test_a_second_header_with_other_columns_is_refused(read, second):
    first = two("user,date", "ann,2024-03-15", "bo,2024-03-16")
    with pytest.raises(InputError, match="line 4: a second header"):
        read(f"{first}{second}\n{TEXTS[0]},cy,2024-03-17\n")
    assert read(f"{first}User,Date,Text\ncy,2024-03-17,Yes\n").texts == [*TEXTS, "Yes"]


@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_of_texts_is_read(read, indent):
    assert read(json.dumps(TEXTS, indent=indent)).texts == TEXTS
    with pytest.raises(InputError, match="nor only texts"):
        read(json.dumps([*TEXTS, 3], indent=indent))


def test_crowdtangle_in_brazil(read):
    result = read(
        "User Name,Post Created,URL,Message\n"
        "quay,2024-03-15 06:15:00 BRT,https://a.example/1,See b.example/x:=:https://a.example/ferry\n"
    )
    assert (column(result, "time"), result.texts) == (TIMES[:1], ["See https://a.example/ferry"])


def test_a_layout_may_omit_words(read):
    signed = Layout("signed", ("text",), {"text": "text"}, omit=r" -- \w+$")
    assert read(f"text\n{TEXTS[0]} -- ann\n", layouts=(signed,)).texts == TEXTS[:1]
    with pytest.raises(InputError, match="layout 'odd'"):
        read("text\nYes\n", layouts=(Layout("odd", ("text",), omit="("),))


def test_an_address_names_the_author_unless_comments_share_it(read):
    links = [f"https://www.facebook.com/{name}/posts/7{at}" for at, name in enumerate(["a", "b.c"])]
    assert column(read(two("url", *links)), "source") == ["a", "b.c"]
    comments = read(two("url", links[0], links[0]))
    assert column(comments, "source") == [None, None] and len({*column(comments, "id")}) == 2


def test_a_shortened_link_is_not_the_posts_address(read):
    assert column(read(two("url", "https://t.co/a", "https://t.co/b")), "url") == [None, None]


def test_a_tweet_answers_its_conversation(read):
    rows = f"{TWEETS[0]},{TWEETS[0]}", f"{TWEETS[1]},1764000000000000123"
    result = read(two("id,conversation_id", *rows))
    assert column(result, "reply_to") == [None, "1764000000000000123"]


def test_reddit_comments_answer_the_submission_of_another_file(read):
    result = read(f"comment_id,post_id,subreddit,body\na1,s,quay,{TEXTS[0]}\na2,s,quay,No\n")
    assert column(result, "reply_to") == ["t3_s", "t3_s"]


def test_text_that_a_mac_garbled(read):
    assert read("text\nThe ferry is late Ì†ΩÌ∏í\n").texts == ["The ferry is late 😒"]


@pytest.mark.parametrize(
    "address",
    [
        "https://quay.example/@{}/11{}",
        "https://bsky.app/profile/{}/post/3kferry{}",
        "https://www.threads.net/@{}/post/Cferry{}",
        "https://web.archive.org/web/2024/https://twitter.com/{}/status/1{}",
    ],
)
def test_authors_from_the_addresses_of_any_platform(read, address):
    result = read(two("url", address.format("ann", 1), address.format("bo", 2)))
    assert column(result, "source") == ["ann", "bo"]


def test_a_tweets_address_beats_a_name_that_is_only_shown(read):
    def named(handle):
        rows = [
            f"Ann {mood},https://x.com/{handle}/status/{it}"
            for mood, it in zip("⛴⚓", TWEETS, strict=True)
        ]
        return column(read(two("username,link", *rows)), "source")

    assert named("ann") == ["ann", "ann"] and named("user") == ["Ann ⛴", "Ann ⚓"]


@pytest.mark.parametrize("post", [{"id": "s1", "subreddit": "quay"}, {"author": "ann"}])
def test_comments_answer_the_id_that_their_post_is_given(read, post):
    comments = [{"comment_id": "c1", "post_id": "s1", "text": TEXTS[1]}]
    first, second = read(json.dumps([post | {"title": TEXTS[0], "comments": comments}])).rows
    assert second["reply_to"] == first["id"]


def test_comments_answer_the_post_that_they_share(read):
    assert column(read(two("post_id", "s1", "s1")), "reply_to") == ["s1", "s1"]


def test_a_second_header_of_two_columns_is_no_post(read):
    with pytest.raises(InputError, match="line 3: a second header"):
        read(f"User,Tweet\nann,{TEXTS[0]}\nuserName,text\nbo,{TEXTS[1]}\n")


def test_unquoted_commas_in_a_padded_table(read):
    texts = ["Aground, they say, with 1,200 on board", "No, at its berth"]
    result = read(f"user,text,likes,,,\nann,{texts[0]},1\nbo (,),Late,2,,\ncy,{texts[1]},3,,\n")
    assert result.texts == texts and [each["line"] for each in result.rejects] == [3]


def test_a_board_of_nameless_posters(read):
    first = {"no": 57036, "resto": 0, "time": 1710494100, "name": "Anonymous", "com": "a<wbr>b c"}
    (post,) = read(json.dumps({"posts": [first]})).rows
    assert (post["source"], post["reply_to"], post["text"]) == (None, None, "ab c")


def test_the_answers_to_a_comment_on_a_wall(read):
    first, second = (each | {"text": TEXTS[0]} for each in SERVICES["VK"])
    thread = {"items": [second | {"post_id": 1, "parents_stack": [5]}]}
    assert column(read(json.dumps(first | {"thread": thread})), "reply_to") == [None, "vk:-7_5"]


def test_a_quick_look_counts_as_a_run_does(tmp_path):
    rows = f"1,{TEXTS[0]}\n1,{TEXTS[0]}\n1,{TEXTS[1]}\n2,RT @ann: {TEXTS[0]}\n"
    (tmp_path / "posts").write_text("id,text\n" + rows)
    seen = inspect_files(find_files([tmp_path / "posts"]), ReadOptions())
    assert (seen.posts, seen.duplicates, seen.reposts) == (3, 1, 1)


@pytest.mark.parametrize("name", ["latestComments", "comments_full", "all_replies", "answers"])
@pytest.mark.parametrize("post", [{"id": "1"}, {"shortCode": "C4", "ownerUsername": "ann"}])
def test_comments_inside_a_post_under_any_name(read, post, name):
    settings = {"allow_comments": {"from": "friends"}, "num_comments": 1}
    result = read(json.dumps([post | settings | {"caption": TEXTS[0], name: [{"text": TEXTS[1]}]}]))
    assert result.texts == TEXTS and not result.rejects
    assert column(result, "reply_to") == [None, result.rows[0]["id"]]


@pytest.mark.parametrize(("name", "source"), [("tweets", "ann"), ("comments", None)])
def test_an_account_owns_its_posts_but_not_the_comments_on_them(read, name, source):
    result = read(json.dumps([{"username": "ann", name: [{"text": each} for each in TEXTS]}]))
    assert column(result, "source") == [source] * 2


def test_posts_filed_under_their_ids(read):
    filed = {id: {"user": "ann", "text": text} for id, text in zip(TWEETS, TEXTS, strict=True)}
    assert column(read(json.dumps(filed)), "id") == list(map(str, TWEETS))


def test_a_parents_words_are_not_its_id(read):
    result = read(two("id,parent", "a,What of the ferry", "b,What of the pier"))
    assert column(result, "reply_to") == [None, None]


def test_a_paragraph_that_is_never_closed(read):
    assert read("text\nAground.<p>At the pier\n").texts == ["Aground.\nAt the pier"]


def test_lemmy(read):
    post = {"ap_id": "https://l.example/post/1", "name": TEXTS[0], "published": str(TIMES[0])}
    comment = {"ap_id": "https://l.example/c/1", "content": TEXTS[1], "published": str(TIMES[1])}
    view = {"post": post, "creator": {"name": "ann"}, "community": {"title": "Quay", "id": 3}}
    result = read(json.dumps({"posts": [view], "comments": [view | {"comment": comment}]}))
    assert {(p["text"], p["time"], p["source"], p["reply_to"]) for p in result.rows} == {
        (TEXTS[0], TIMES[0], "ann", None),
        (TEXTS[1], TIMES[1], "ann", post["ap_id"]),
    }


@pytest.mark.parametrize(("cells", "reposts"), [(("True", "False"), 1), (("1", "0"), 0)])
def test_a_column_named_retweet_is_a_flag_or_a_count(read, cells, reposts):
    assert 2 - read(two("Retweet", *cells)).table["repost_of"].null_count == reposts


@pytest.mark.parametrize("comments", [3, [{"user": "bo", "text": TEXTS[1]}]])
def test_a_posts_comments_do_not_hide_its_own_text(read, comments):
    result = read(json.dumps({"author": "ann", "review_text": TEXTS[0], "comments": comments}))
    assert result.texts == TEXTS[: 1 if comments == 3 else 2]


def test_a_scripts_own_ids_for_reddit_are_kept(read):
    rows = f"p_a1,,quay,Ferry,{TEXTS[0]}\nc_b2,p_a1,quay,,{TEXTS[1]}\n"
    first, second = read("id,parent_id,subreddit,title,body\n" + rows).rows
    assert (first["id"], first["url"], second["reply_to"]) == ("p_a1", None, "p_a1")


def test_reddit_comments_are_known_by_their_score_and_time(read):
    comment = {"comment": f">{TEXTS[0]}\n\n{TEXTS[1]}", "score": 1, "created_utc": 1710494100}
    assert read(json.dumps(comment)).texts == TEXTS[1:]


@pytest.mark.parametrize("orient", ["columns", "split", "index", "table", "list"])
@pytest.mark.parametrize("extra", [{}, {"comms_num": [3, 4]}, {"selftext": ["", ""]}])
def test_a_frame_as_json_is_read_by_its_rows_whatever_its_columns(read, orient, extra):
    frame = pd.DataFrame({"title": TEXTS, "author": ["ann", "bo"]} | extra)
    text = json.dumps(frame.to_dict("list")) if orient == "list" else frame.to_json(orient=orient)
    result = read(text)
    assert result.texts == TEXTS and column(result, "source") == ["ann", "bo"]


def test_the_ids_of_tiktoks_comments_show_the_zone_under_any_names(read):
    rows = (f"{int(t.timestamp()) - 9 << 32},{t - dt.timedelta(hours=5):%F %T}" for t in TIMES)
    assert column(read(two("comment_id,created_at", *rows)), "time") == TIMES


def test_a_source_that_many_accounts_share_is_their_app(read):
    result = read(two("source,user_id", "Quay Reader,11", "Quay Reader,12"))
    assert column(result, "source") == ["11", "12"]


def test_reddits_fields_under_a_scripts_own_names(read):
    names = {"commentID": "c1", "parentID": "t3_s", "linkID": "s", "username": "ann"}
    (post,) = read(json.dumps(names | {"body": TEXTS[0], "timestamp": str(TIMES[0])})).posts
    assert post == {"id": "t1_c1", "source": "ann", "time": TIMES[0], "text": TEXTS[0]}


def test_a_tweet_id_does_not_make_a_post_a_wrapper(read):
    assert read(json.dumps({"0": {"tweet_id": "7", "text": TEXTS[0]}})).texts == TEXTS[:1]


def test_a_tweet_without_a_time_takes_its_ids(read):
    id = str(int(TIMES[0].timestamp()) * 1000 - 1_288_834_974_657 << 22)
    tweet = {"id": id, "text": TEXTS[0], "edit_history_tweet_ids": [id]}
    assert column(read(json.dumps(tweet)), "time") == TIMES[:1]
