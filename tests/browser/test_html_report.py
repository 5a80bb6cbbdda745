"""The HTML report in Chromium: the one that CHROMIUM names, else the one on PATH, else Playwright's own."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from support.command import run
from support.containers import fatbin, fatbin_entry, ptx, zip_file
from support.samples import sample, write

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
LAPTOP = {"width": 1280, "height": 720}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    events = []

    def show(*arguments, scheme="light"):
        report = tmp_path / f"{scheme}.html"
        run(*arguments, "--format", "html", "-o", report)
        page = browser.new_page(color_scheme=scheme, viewport=LAPTOP)
        page.on("request", lambda request: request.url == report.as_uri() or events.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: events.append(happened))
        page.goto(report.as_uri())
        return page

    yield show
    assert events == []  # nothing was loaded from outside, refused or thrown


def style(page, selector, name):
    return page.locator(selector).first.evaluate(f"element => getComputedStyle(element).{name}")


def test_the_grid_the_bars_and_the_findings(show):
    page = show(sample("both19-O2-g.o"), "--require", "full")
    expect(page.locator("h1")).to_have_text("FAIL: the only kernel is below full for sm_80")
    assert page.locator(".finding").first.bounding_box()["y"] < page.locator(".summary").bounding_box()["y"]
    page.click("#levels summary")
    expect(page.locator(".grid thead th")).to_have_text(["Source", "gfx90a bitcode", "sm_80 cubin"])
    expect(page.locator(".grid tbody tr > *")).to_have_text(["saxpy.c", "full 1", "line-directives 1"])
    assert style(page, ".grid .full", "color") != style(page, ".grid .line-directives", "color")
    expect(page.locator(".finding.error").first).to_contain_text("-Xarch_device -O0")
    assert all(bar.bounding_box()["width"] > 0 for bar in page.locator(".bar .debug").all())


@pytest.mark.parametrize("targets", [8, 11])
def test_many_targets_and_long_paths_fit_a_laptop(show, tmp_path, targets):
    library = fatbin(*(fatbin_entry(ptx("k", True, sm), sm=sm) for sm in range(80, 80 + targets)))
    members = {f"{'a_long_folder/' * 8}{'x' * 120}{number}.so": library for number in range(3)}
    page = show(write(tmp_path / "p.whl", zip_file(members)))
    page.click("#levels summary")
    expect(page.locator(".grid thead th")).to_have_count(1 + targets)
    for selector in ("html", ".scroll"):
        assert page.locator(selector).evaluate("element => element.scrollWidth <= element.clientWidth")


def test_light_and_dark(show):
    pages = [show(sample("G.o"), scheme=scheme) for scheme in ("light", "dark")]
    assert [style(page, "body", "backgroundColor") for page in pages] == ["rgb(255, 255, 255)", "rgb(20, 24, 29)"]


def test_a_hundred_thousand_kernels_are_filtered_and_never_all_in_the_document(show, tmp_path):
    kernels = "".join(f".visible .entry kernel_{number}_()\n{{\nret;\n}}\n" for number in range(99_999))
    page = show(write(tmp_path / "many.ptx", ptx("lined", lines=True) + kernels.encode()))
    rows, count = page.locator("#rows tr"), page.locator("#count")
    expect(count).to_have_text("100,000 of 100,000")
    expect(rows).to_have_count(200)
    page.click("#more")
    expect(rows).to_have_count(400)
    page.fill("#search", "KERNEL_4242_ sm_80")
    expect(rows.locator("code")).to_have_text(["kernel_4242_"])
    page.fill("#search", "")
    page.select_option("#level", "line-directives")
    expect(rows.locator("code")).to_have_text(["lined"])


def test_markup_in_a_name_stays_text(show, tmp_path):
    name = "k<img src=x onerror=alert(1)><script>alert(2)<!--"
    page = show(write(tmp_path / name, ptx("k", lines=True).replace(b"k.cu", name.encode())))
    expect(page.locator("#rows td").nth(1)).to_have_text(name)
    expect(page.locator("img")).to_have_count(0)
