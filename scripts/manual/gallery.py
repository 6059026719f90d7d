"""The gallery in docs/families.md, where a paragraph of names becomes a grid of thumbnails."""

import re

_NAMES = re.compile(r"(?<=\n\n)`\w+`(?:,\s`\w+`)+$", re.M)


def shown_in(page):
    return {name for paragraph in _NAMES.findall(page) for name in _names(paragraph)}


def with_thumbnails(page):
    return _NAMES.sub(lambda paragraph: _grid(_names(paragraph[0])), page)


def _names(paragraph):
    return re.findall(r"\w+", paragraph)


def _grid(names):
    return "\n".join([*map(_card, names), "{: .gallery }"])


def _card(name):
    breakable = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "<wbr>", name)
    return f"[![](reference/{name}-thumbnail.svg)<span>{breakable}</span>](reference/{name}.md)"
