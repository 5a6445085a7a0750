"""What a person does in the labelling widget, in a notebook or in the app."""

from playwright.sync_api import expect
from widgets.lab import PATIENCE


def give_name(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator(".tl-who")).to_have_text(name, timeout=PATIENCE)


def label(page, key, done):
    page.locator(".tl-text").click()
    page.keyboard.press(key)
    expect(page.locator(".tl-count")).to_contain_text(f"{done} of", timeout=PATIENCE)
