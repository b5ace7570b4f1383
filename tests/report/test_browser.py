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
    page.evaluate("claims.forEach(openClaim); dispatchEvent(new Event('beforeprint'))")


def test_the_first_screen_holds_doubts_values_and_volume(show, result):
    page = show(render(*result()), viewport={"width": 1280, "height": 800})
    assert page.locator("#doubtful a").all_inner_texts() == [
        "A tiger escaped from the zoo",
        "The café on the pier is closed",
        "The bridge fell",
        "The ferry is running",
    ]
    assert page.locator(".values b").all_inner_texts() == ["3", "north", "Yes", "–"]
    assert {"14:0012 Mar", "15:00", "10"} <= set(page.locator("#volume text").all_text_contents())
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
    ]:
        page.fill("#claim-search", words)
        (text,) = listed(page)
        assert text.startswith(found)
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
    assert "Set by an analyst: stance" in claim.inner_text()
    assert claim.get_by_text("Original").first.get_attribute("href") == "https://posts.example/1"
    claim.get_by_role("link", name="Street 29").click()
    page.locator(".claim[open] > summary:focus", has_text="Street 29").wait_for()


def test_a_link_to_a_claim_opens_it(show, result):
    page = show(render(*result()), "#claim-café")
    assert page.inner_text(".claim[open] .statement") == "The café on the pier is closed"


def test_one_post_brands_nobody(show, result):
    page = show(render(*result()))
    rows = [" ".join(row.split()) for row in page.locator("#source-list tr").all_inner_texts()]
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


def test_printing_opens_the_headlines_and_then_closes_them(show, result):
    page = show(render(*result()))
    page.fill("#claim-search", "street")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert "All animals are in" in page.inner_text("#claims")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert "All animals are in" not in page.inner_text("#claims")


def test_a_long_silence_does_not_squeeze_a_timeline(show, result):
    tables, run = result()
    steps = tables["timeline"].to_pylist()[:4]
    steps += [steps[-1] | {"time": steps[-1]["time"] + timedelta(hours=n)} for n in range(1, 2400)]
    tables["timeline"] = pa.Table.from_pylist(steps, tables["timeline"].schema)
    chart = show(render(tables, run)).locator(".timeline figure")
    assert "17:00" in chart.locator("text").all_text_contents()
    assert "stays the same until the end, 20 Jun 2024, 17:00" in chart.inner_text()


def test_without_scripts_the_headlines_still_read(show, result):
    page = show(render(*result()), java_script_enabled=False)
    assert "4% chance it is true" in page.inner_text("#doubtful")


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
    page = show(render({name: table[:0] for name, table in result()[0].items()}, {}))
    assert "No claim" in page.inner_text("#claim-count")
