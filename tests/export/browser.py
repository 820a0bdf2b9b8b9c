"""A real Chromium for the page. It gets 3Dmol.js from npm's package, and nothing from outside."""

import base64
import io
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

from melo_core.export.page import LIBRARY_ADDRESS
from tests.reference import ROOT

DESKTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}
_FLAGS = [
    *("--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update"),
    *("--disable-sync", "--enable-unsafe-swiftshader"),  # WebGL without a graphics card
]


def library():
    path = ROOT / "node_modules/3dmol/build/3Dmol-min.js"
    if not path.exists():
        pytest.skip("3Dmol.js is absent; run npm install")
    return path


def launched(kind, *flags):
    program = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    return kind.launch(executable_path=program, args=[*_FLAGS, *flags])


@contextmanager
def chromium():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver, launched(driver.chromium) as browser:
        yield browser


@contextmanager
def opened(browser, path, served=None, **options):
    """The page, with its `errors` and its `requests` to the outside. `served` stands for the CDN's file."""
    context = browser.new_context(**(DESKTOP | options))
    page = context.new_page()
    page.errors, page.requests = [], []

    def answer(route):
        page.requests.append(route.request.url)
        if served and route.request.url == LIBRARY_ADDRESS:
            route.fulfill(body=served, content_type="text/javascript", headers={"access-control-allow-origin": "*"})
        else:
            route.abort()

    context.route(lambda address: not address.startswith(("file:", "data:", "blob:")), answer)
    page.on("console", lambda message: page.errors.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("dialog", lambda dialog: (page.errors.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    try:
        page.goto(path.as_uri())
        yield page
    finally:
        context.close()


def picture(page):
    """The 3D view alone, as (rows, columns, 3). 3Dmol.js draws it twice as large as it is shown."""
    address = page.evaluate("document.querySelector('#viewer canvas').toDataURL()")
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB"))[
        ::2, ::2
    ].astype(int)
