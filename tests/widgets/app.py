"""`torhid app`, run as a user runs it."""

import re
import socket
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

PATIENCE = 300_000


@contextmanager
def start_app(folder, *arguments, env=None, port=0):
    """Yield the address that the command prints, and stop the server and its kernels afterwards."""
    with socket.create_server(("127.0.0.1", port)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "torhid", "app", "--no-browser", f"--port={port}", *arguments]
    with subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def open_app(browser, address, **options):
    page = browser.new_page(**{"viewport": {"width": 1280, "height": 800}} | options)
    page.set_default_timeout(PATIENCE)
    page.goto(address)
    return page


def settle(page):
    """Wait until the kernel has answered everything."""
    expect(page.locator(".torhid-explorer")).to_have_attribute("aria-busy", "false", timeout=PATIENCE)


def explore(page, seed):
    page.get_by_label("Seed", exact=True).fill(seed)
    page.get_by_role("button", name="Explore", exact=True).click()
    settle(page)


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()
    settle(page)


def kept(page):
    return int(page.locator(".totals .kept b").inner_text().replace(",", ""))
