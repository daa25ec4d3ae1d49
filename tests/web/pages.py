"""Driving the page as a person would."""

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def choose(page, game, way="Play"):
    press(page.get_by_role("article", name=game), way)


def enter(page, game, way="Play"):
    choose(page, game, way)
    page.wait_for_selector(".room[data-ready=true]")


def pixel(page, x, y):
    """Where a point in the game's own units is on the screen."""
    canvas = page.locator(".stage > canvas[data-bounds]")
    left, top, width, height = map(float, canvas.get_attribute("data-bounds").split(","))
    box = canvas.bounding_box()
    scale = min(box["width"] / width, box["height"] / height)
    return (
        box["x"] + box["width"] / 2 + (x - left - width / 2) * scale,
        box["y"] + box["height"] / 2 + (y - top - height / 2) * scale,
    )


def click(page, x, y):
    page.mouse.click(*pixel(page, x, y))


def drag(page, start, end):
    page.mouse.move(*pixel(page, *start))
    page.mouse.down()
    page.mouse.move(*pixel(page, *end), steps=4)
    page.mouse.up()


def colour_at(page, x, y):
    return page.evaluate(
        """([x, y]) => {
            const canvas = document.querySelector(".stage > canvas");
            const box = canvas.getBoundingClientRect();
            const at = [x - box.left, y - box.top].map((side) => side * devicePixelRatio);
            return [...canvas.getContext("2d").getImageData(...at, 1, 1).data].slice(0, 3);
        }""",
        pixel(page, x, y),
    )


def overlap(one, other):
    return all(
        one[start] < other[start] + other[size] and other[start] < one[start] + one[size]
        for start, size in (("x", "width"), ("y", "height"))
    )


def open_file(page, scope, button, name, data):
    with page.expect_file_chooser() as chooser:
        press(scope, button)
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": data})


def pick_file(page, label, name, data):
    """The last option of a list asks for a file."""
    choices = page.get_by_role("combobox", name=label)
    choices.focus()
    with page.expect_file_chooser() as chooser:
        choices.press("End")
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": data})


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_bytes()


def table_of(server, page):
    return server.site.lobby.find(page.url.rpartition("/")[2]).table
