"""Look at the viewer's stage as a user does."""

import io

import numpy as np
from PIL import Image


def settled(page):
    page.wait_for_selector(".player:not([aria-busy]) .sheet.ready")


def seen(page):
    """The frame with its layers, as (h, w, 3) pixels on the screen."""
    settled(page)
    return np.array(Image.open(io.BytesIO(page.locator(".sheet").screenshot())).convert("RGB"), int)


def colour_at(page, x, y):
    """x and y are fractions of the frame, as in spot."""
    shown = seen(page)
    return shown[int(y * shown.shape[0]), int(x * shown.shape[1])]


def spot(page, x, y):
    settled(page)
    box = page.locator(".sheet").bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, start, end):
    page.mouse.move(*spot(page, *start))
    page.mouse.down()
    page.mouse.move(*spot(page, *end), steps=3)
    page.mouse.up()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
