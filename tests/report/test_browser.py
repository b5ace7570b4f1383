import tomllib
from datetime import timedelta

import pyarrow as pa
import pytest

from truthsift.report.page import render
from truthsift.report.plots import plot_spread, plot_timeline, plot_volume
from truthsift.report.summary import summary_html

pytestmark = pytest.mark.browser

MARKUP = "</script><!--<img src=x onerror=alert(1)>\"'><script>alert(2)</script>{{7*7}}"


def listed(page):
    return page.locator("#claim-list .statement").all_inner_texts()


def open_everything(page):
    page.evaluate("""
        claims.forEach((claim) => (addEvidence(claim), (claim.row.open = true)));
        dispatchEvent(new Event("beforeprint"));
        drawing
    """)


def test_the_first_screen_holds_doubts_values_and_volume(show, result):
    page = show(render(*result()), viewport={"width": 1280, "height": 800})
    page.locator("#volume svg").wait_for()
    assert page.locator("#headlines li a").all_inner_texts() == [
        "A tiger escaped from the zoo",
        "The café on the pier is closed",
        "The bridge fell",
        "The ferry is running",
    ]
    assert page.locator(".values b").all_inner_texts() == ["3", "north", "Yes", "–"]
    assert {"14:00", "12 Mar", "15:00", "10"} <= set(
        page.locator("#volume text").all_text_contents()
    )
    chart = page.locator("#volume svg").bounding_box()
    assert chart["y"] + chart["height"] < 800


def test_search_filter_and_sort(show, result):
    page = show(render(*result()))
    assert len(listed(page)) == 15
    page.click("#claim-more")
    assert len(listed(page)) == 34
    for words, found in [
        ("PIER cafe", "The café"),
        ("@keeper", "A tiger"),
        ("street 29", "Street 29"),
        ('"tigers escaping"?', "A tiger"),
        ("ferr", "The ferry"),
        ("tigre zoo", "A tiger"),
        ("https://x.example/amy/status/small29/photo/1", "Street 29"),
    ]:
        page.fill("#claim-search", words)
        assert listed(page)[0].startswith(found)
    page.fill("#claim-search", "walrus")
    assert "No claim" in page.inner_text("#claim-count")
    page.fill("#claim-search", "")
    page.select_option("#claim-filter", "analyst")
    assert listed(page) == ["The bridge fell"]
    page.select_option("#claim-filter", "false")
    page.select_option("#claim-order", "doubt")
    assert listed(page) == ["The bridge fell", "A tiger escaped from the zoo"]


def test_a_claim_opens_by_keyboard_and_leads_to_its_rival(show, result):
    page = show(render(*result()))
    page.focus("#claim-order")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    claim = page.locator(".claim[open]")
    claim.locator("svg").first.wait_for()
    for words in ("Tiger on the loose!", "I saw the tiger", "All animals are in", "Denying: 6"):
        assert words in claim.inner_text()
    assert "Set by an analyst: this post" in claim.inner_text()
    assert claim.get_by_text("Original").first.get_attribute("href") == "https://posts.example/1"
    claim.get_by_role("link", name="Street 29").click()
    page.locator(".claim[open] > summary:focus", has_text="Street 29").wait_for()


def test_a_link_to_a_claim_opens_it(show, result):
    page = show(render(*result()), "#claim-café")
    assert page.inner_text(".claim[open] .statement") == "The café on the pier is closed"


def test_the_address_follows_the_claim_and_survives_a_reload(show, result):
    page = show(render(*result()), "#claim-tiger")
    page.click("#claim-more")
    page.get_by_text("Street 27 is shut").click()
    assert "#claim-small27/" in page.url
    page.reload()
    page.evaluate("drawing")
    assert page.inner_text(".claim[open] .statement") == "Street 27 is shut"
    assert 0 <= page.locator(".claim[open]").bounding_box()["y"] < 300


def test_a_copied_link_opens_the_claim_where_its_id_is_another(show, result):
    tables, run = result()
    page = show(
        render(tables, run), "#claim-café", permissions=["clipboard-read", "clipboard-write"]
    )
    page.locator(".claim[open]").get_by_text("Copy its link").click()
    fragment = "#" + page.evaluate("navigator.clipboard.readText()").partition("#")[2]
    ids = [f"other{n}" for n in range(len(tables["claims"]))]
    tables["claims"] = with_columns(
        tables["claims"], claim_id=ids, former_ids=[f"was-{id} older-{id}" for id in ids]
    )
    page = show(render(tables, run))
    for link, opened, notice in [
        ("#claim-gone%", [], "no claim with the id gone%"),
        (fragment, ["The café on the pier is closed"], "closest words"),
        (
            "#claim-was-other0",
            ["The ferry is running", "The café on the pier is closed"],
            "was merged",
        ),
    ]:
        page.evaluate("(link) => (location.hash = link)", link)
        page.locator("#link-notice", has_text=notice).wait_for()
        assert page.locator(".claim[open] .statement").all_inner_texts() == opened


def with_columns(table, **columns):
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def test_the_queue_stories_checks_and_machine_wording_are_shown(show, result):
    tables, run = result()
    tables["claims"] = with_columns(
        tables["claims"][:5],
        story_id=["ferry", "tiger", "café", "bridge", "tiger"],
        priority=[0, 0.5, 0.7, 0, 0.9],
        priority_reason=[None, "doubted", "rivalled", None, "new, and growing fast"],
        machine_text=[None, "A tiger has left the zoo.", None, None, None],
        read_closely=[True, True, False, False, False],
        reason=["", "denied", "disputed", "", "widely repeated, not confirmed"],
    )
    check = {"claim_id": "tiger", "rank": 1, "relation": "same", "url": "https://checks.example/1"}
    check |= {"publisher": "Harbour Checks", "rating": "Falso", "claim": "A tiger is loose"}
    page = show(render(tables | {"fact_checks": pa.Table.from_pylist([check])}, run))
    first, second = page.locator("#headlines li").all_inner_texts()[:2]
    for words in ("Street 0", "New, and growing fast", "Widely repeated, not", "1 other version"):
        assert words in first
    assert "%" not in first and "The café" in second
    assert len(listed(page)) == 4
    page.click("#whole-queue")
    assert listed(page)[0] == "Street 0 is shut"
    page.select_option("#claim-order", "reach")
    page.locator("#claim-list").get_by_text("A tiger has left the zoo.").click()
    claim = page.locator(".claim[open]")
    assert "Machine-written, from posts such as: A tiger escaped" in claim.inner_text()
    assert (
        "Harbour Checks checked this claim: “A tiger is loose”, rated Falso" in claim.inner_text()
    )
    claim.get_by_role("link", name="Street 0").click()
    page.locator(".claim[open]", has_text="Not read closely").wait_for()


def test_edits_become_lines_for_the_event_file(show, result):
    tables, run = result()
    check = {
        "claim_id": "tiger",
        "rank": 1,
        "relation": "related",
        "url": "https://checks.example/1",
    }
    tables["fact_checks"] = pa.Table.from_pylist([check | {"claim": "A lion is loose"}])
    tables["posts"] = pa.table({"claim_id": ["tiger"] * 3, "id": ["1", "2", "old"]})
    run["settings"] |= {
        "checked": [{"post": "old", "verdict": "true"}, {"post": 2**60 + 1, "verdict": False}],
        "ignored": ["@Ben"],
    }
    page = show(render(tables, run), "#claim-tiger")
    editor = page.locator(".claim[open] .editor")
    editor.locator("summary").click()
    typed = 'He said "no" \\ \x7f é'
    editor.get_by_label("Statement").fill(typed)
    for action in ("Mark true", "Mark false", "Reword", "Split off", "Denies it"):
        editor.get_by_role("button", name=action).click()
    editor.get_by_label("One post").select_option("2")
    editor.get_by_role("button", name="Take off").click()
    editor.get_by_role("button", name="Is no match").click()
    page.get_by_role("button", name="Trust ben").click()
    page.reload()
    page.locator("#edit-list li", has_text="no claim").get_by_text("Undo").click()
    assert tomllib.loads(page.inner_text("#edit-lines")) == {
        "checked": [{"post": str(2**60 + 1), "verdict": False}, {"post": "1", "verdict": "false"}],
        "reword": [{"post": "1", "statement": typed}],
        "stance": [{"post": "1", "stance": "deny"}],
        "matched": [{"post": "1", "check": check["url"], "relation": "none"}],
        "trusted": ["ben"],
        "ignored": [],
    }


def test_edits_stay_with_their_claim_and_outlast_a_refresh(show, result, tmp_path):
    tables, run = result()
    tables["posts"] = pa.table({"claim_id": ["tiger"] * 2, "id": ["1", "2"]})
    run["settings"]["checked"] = [{"post": "tiger", "verdict": "true"}]
    page = show(render(tables, run | {"created": "noon"}), "#claim-tiger")
    page.locator(".claim[open] .editor summary").click()
    for action in ("Mark false", "Take off"):
        page.get_by_role("button", name=action).click()
    made = {"checked": [{"post": "2", "verdict": "false"}]}
    assert tomllib.loads(page.inner_text("#edit-lines")) == made | {"move": [{"post": "1"}]}
    run["settings"] |= made
    (tmp_path / "page0.html").write_text(render(tables, run | {"created": "one"}), "utf-8")
    page.reload()
    assert tomllib.loads(page.inner_text("#edit-lines")) == {"move": [{"post": "1"}]}


def test_a_timeline_draws_both_lines_to_scale_and_reads_them_out(show, result):
    tables, run = result()
    steps = with_columns(
        tables["timeline"][:4], value=[None, None, "1", "1"], value_then=["10", "10", "10", "1"]
    )
    chart = show(render(tables | {"timeline": steps}, run)).locator(".timeline figure")
    boxes = [
        chart.locator(selector).first.evaluate("(node) => node.getBoundingClientRect().toJSON()")
        for selector in ("path[stroke-dasharray]", "text:text-is('10')", ".cursor")
    ]
    dashed, label, frame = boxes
    assert label["top"] < dashed["top"] < label["bottom"]
    assert dashed["left"] == pytest.approx(frame["left"], abs=3)
    chart.locator(".cursor").hover(position={"x": frame["width"] * 0.3, "y": 20})
    reading = (
        "15:00. In hindsight: no value. As known at the time: 10 (80%). Reported: 2 in 4 posts"
    )
    assert reading in chart.inner_text()
    chart.get_by_role("slider").press("ArrowRight")
    assert "16:00. In hindsight: 1 (90%). As known at the time: 10" in chart.inner_text()


def test_one_post_brands_nobody(show, result):
    page = show(render(*result()))
    rows = page.locator("#source-list tr").all_inner_texts()
    rows = [" ".join(row.split()).replace(" Trust Ignore", "") for row in rows]
    assert rows == [
        "keeper 0.90 mostly agrees 6.0 5 9",
        "ben group 1 0.20 mostly disagrees 3.0 3 4",
        "herald Set by an analyst: trusted too little evidence 0.5 1 1",
    ]


@pytest.mark.parametrize("url", ["javascript:alert(3)", " JavaScript:alert(3)//https://x"])
def test_posts_stay_text(show, result, url):
    page = show(render(*result(say=lambda text: text + MARKUP, url=url)))
    open_everything(page)
    assert "I saw the tiger" + MARKUP in page.inner_text("#claims")
    assert "Toll is 3" + MARKUP in page.inner_text("#timelines")
    assert page.locator("img, a:not([href^='#'])").count() == 0


def test_notebook_output_stays_text(show, result):
    tables, run = result(say=lambda text: text + MARKUP)
    charts = [
        plot_volume(tables, run),
        plot_spread(tables, run, "tiger" + MARKUP),
        plot_timeline(tables, run, "deaths" + MARKUP),
    ]
    cells = [summary_html(tables, run), *(chart._repr_html_() for chart in charts)]
    page = show("<meta charset=utf-8>" + "".join(cells))
    assert "The bridge fell" + MARKUP in page.inner_text("body")
    assert len(page.frames) == 4
    for frame in page.frames[1:]:
        frame.frame_element().scroll_into_view_if_needed()
        frame.locator("figure svg").first.wait_for()
    assert not any(frame.locator("img").count() for frame in page.frames)


def test_a_phone_needs_no_sideways_scrolling(show, result):
    html = render(*result(say=lambda text: text + "w" * 90))
    page = show(html, viewport={"width": 360, "height": 700})
    open_everything(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#sources th:visible").count() == 5


def test_printing_opens_the_headlines_and_then_closes_them(show, result):
    page = show(render(*result()))
    page.evaluate("drawing.then(() => dispatchEvent(new Event('beforeprint')))")
    assert "All animals are in" in page.inner_text("#claims")
    assert page.locator(".claim[open] svg").count() == 1
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert "All animals are in" not in page.inner_text("#claims")


def test_a_printed_search_is_named(show, result):
    page = show(render(*result()))
    page.fill("#claim-search", "ferry")
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert "1 claim for “ferry”" in page.inner_text("#claims")
    assert listed(page) == ["The ferry is running"]


def test_a_long_silence_does_not_squeeze_a_timeline(show, result):
    tables, run = result()
    steps = tables["timeline"].to_pylist()[:4]
    steps += [steps[-1] | {"time": steps[-1]["time"] + timedelta(hours=n)} for n in range(1, 2400)]
    tables["timeline"] = pa.Table.from_pylist(steps, tables["timeline"].schema)
    chart = show(render(tables, run)).locator(".timeline figure")
    chart.wait_for()
    assert "17:00" in chart.locator("text").all_text_contents()
    assert "stays the same until the end, 20 Jun 2024, 17:00" in chart.inner_text()


def test_without_scripts_the_headlines_still_read(show, result):
    page = show(render(*result()), java_script_enabled=False)
    assert "4% chance it is true" in page.inner_text("#headlines")


def test_posts_without_times_sources_or_variables(show, result):
    tables, run = result()
    tables = {name: tables[name] for name in ("claims", "evidence", "rivals", "links")} | {
        name: tables[name][:0] for name in ("spread", "sources")
    }
    for name, column in [("claims", "first_time"), ("evidence", "time"), ("evidence", "source")]:
        field = tables[name].field(column)
        missing = pa.nulls(len(tables[name]), field.type)
        tables[name] = tables[name].drop_columns(column).append_column(field, missing)
    page = show(render(tables, run), "#claim-tiger")
    assert "I saw the tiger" in page.inner_text("body")
    assert not any(word in page.inner_text("body") for word in ("null", "NaN", "1970", "undefined"))


def test_an_empty_result(show, result):
    page = show(render({name: table[:0] for name, table in result()[0].items()}, result()[1]))
    assert "No claim" in page.inner_text("#claim-count")
