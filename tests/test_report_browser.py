import os
import shutil

import pytest
from chat import call, calls, result, says, user

import msgframe as mf

MARKUP = [
    "<script>document.title='ran'</script>",
    "</script><img src=missing.png>",
    "<style>body{display:none}",
    '"></svg></td><!--',
    "{{ 7 * 7 }}",
    "constructor",
    "__proto__",
]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        yield playwright.chromium.launch(
            executable_path=chromium, args=QUIET, chromium_sandbox=os.geteuid() != 0
        )


@pytest.fixture
def visit(browser):
    """Open a report, and check afterwards that it logged nothing and asked for nothing but itself."""
    pages, unexpected = [], []

    def open_page(path, **options):
        page = browser.new_page(offline=True, **options)
        pages.append(page)
        page.on("console", lambda message: unexpected.append(message.text))
        page.on("pageerror", unexpected.append)
        page.on("request", lambda request: request.url == path.as_uri() or unexpected.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert unexpected == []


@pytest.fixture(scope="module")
def shop(examples, tmp_path_factory):
    before, after = (mf.read(examples / f"{run}.jsonl") for run in ("before", "after"))
    return after.report(tmp_path_factory.mktemp("report") / "report.html", baseline=before)


def column(page, section, number):
    return page.locator(f"#{section} table").first.locator(f"td:nth-child({number})").all_inner_texts()


def test_tables_sort_by_mouse_and_keyboard(visit, shop):
    page = visit(shop)
    heading = page.locator("#tools").get_by_role("button", name="Re-read")
    heading.click()
    descending = [int(text.replace(",", "")) for text in column(page, "tools", 8)]
    assert descending == sorted(descending, reverse=True)
    heading.press("Enter")
    assert [int(text.replace(",", "")) for text in column(page, "tools", 8)] == descending[::-1]
    assert page.locator("#tools th[aria-sort]").get_attribute("aria-sort") == "ascending"
    page.locator("#tools").get_by_role("button", name="Tool").press("Space")
    assert column(page, "tools", 1) == sorted(column(page, "tools", 1))


def test_missing_values_sort_last(visit, shop):
    page = visit(shop)
    for _ in range(2):
        page.locator("#failures").get_by_role("button", name="Recovered").click()
        assert "%" not in column(page, "failures", 6)[-1]


@pytest.mark.parametrize("scripts", [True, False])
def test_a_failure_links_to_its_call_and_result(visit, shop, scripts):
    page = visit(shop, java_script_enabled=scripts)
    page.locator("#failures tr", has_text="carrier timeout").get_by_role("link").first.press("Enter")
    asked, answered = page.locator(":target > div").all()
    assert "track_parcel" in asked.inner_text()
    assert "Error: carrier timeout after 30 s" in answered.inner_text()
    assert asked.bounding_box()["y"] == answered.bounding_box()["y"]
    assert 0 < answered.bounding_box()["y"] < page.viewport_size["height"]


def test_a_phone_does_not_scroll_sideways(visit, shop):
    page = visit(shop, viewport={"width": 360, "height": 740})
    page.locator("#loops td a").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("svg:visible").count() == page.locator("figure").count() == 9


@pytest.mark.parametrize(("scheme", "ink"), [("light", "rgb(23, 27, 36)"), ("dark", "rgb(231, 234, 240)")])
def test_charts_take_the_pages_colours(visit, shop, scheme, ink):
    label = visit(shop, color_scheme=scheme).locator("#tools svg:visible text", has_text="find_order").first
    colours = "label => [getComputedStyle(label).fill, getComputedStyle(document.body).color]"
    assert label.evaluate(colours) == [ink, ink]


def test_long_output_is_folded(visit, tmp_path):
    output = "\n".join(f"row {number}" for number in range(200))
    logs = mf.from_messages([[calls(call("list", "c")), result("c", output)]])
    page = visit(logs.report(tmp_path / "report.html"))
    page.get_by_role("link", name="Transcript").click()
    assert "row 199" not in page.locator("#c1").inner_text()
    page.locator(".fold summary").press("Enter")
    assert output in page.locator("#c1").inner_text()


def test_markup_in_logs_shows_as_text(visit, tmp_path):
    def conversation(text):
        failing = [calls(call(text, "c", text=text)), result("c", f"Error: {text}")]
        billed = says(text, model=text, usage={"prompt_tokens": 5, "completion_tokens": 1})
        return [user(text), *failing * 2, billed]

    logs = mf.from_messages({text: conversation(text) for text in MARKUP})
    page = visit(logs.report(tmp_path / "report.html", baseline=logs, title=MARKUP[0]))
    assert page.title() == page.locator("h1").inner_text() == MARKUP[0]
    assert [page.locator(tag).count() for tag in ("script", "style", "img")] == [1, 1, 0]
    assert sorted(column(page, "tools", 1)) == sorted(column(page, "usage", 1)) == sorted(MARKUP)
    assert set(MARKUP) <= set(page.locator(".logged").all_text_contents())
    drawn = page.locator("#tools svg text").all_text_contents()
    assert all(text in drawn for text in MARKUP if len(text) < 36)
