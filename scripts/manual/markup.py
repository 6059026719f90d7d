"""A Markdown extension that typesets LaTeX as MathML, and links public names to the reference."""

import html
import posixpath
import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert
from markdown import Extension
from markdown.treeprocessors import Treeprocessor

_NAME = re.compile(r"([\w.]+)(\(.*\))?", re.S)
_UNLINKED = {"a", "pre", "dt", "h1", "h2", "h3", "h4"}


class Markup(Extension):
    """`targets` has the address of each name's entry. Set `page` before each page is rendered."""

    def __init__(self, targets):
        super().__init__()
        self.targets, self.page = targets, ""

    def extendMarkdown(self, md):
        # These run after the inline markup is parsed, and before MkDocs checks the links.
        md.treeprocessors.register(_Mathematics(md), "mathematics", 15)
        md.treeprocessors.register(_Links(self.targets, self.page), "reference_links", 14)


class _Mathematics(Treeprocessor):
    """Arithmatex has found the formulas. Browsers draw MathML with no script and no download."""

    def run(self, root):
        for element in root.iterfind(".//*[@class='arithmatex']"):
            latex = html.unescape(element.text)
            mathml = convert(latex, display="block" if element.tag == "div" else "inline")
            if "\\" in mathml:  # the converter copies a command that it does not know
                raise ValueError(f"cannot typeset {latex}")
            element.text = self.md.htmlStash.store(_spaced(mathml))


def _spaced(mathml):
    """As in TeX, a slash or a bar has no space around it, and a function's name has a little."""
    mathml = re.sub(r'<mo(?: stretchy="false")?>(&#x0002F;|&#x0007C;)</mo>', r"<mi>\1</mi>", mathml)
    return re.sub(
        r"<m[io]>([a-z]{2,})</m[io]>", r'<mo lspace=".17em" rspace=".1em">\1</mo>', mathml
    )


class _Links(Treeprocessor):
    def __init__(self, targets, page):
        super().__init__()
        self.targets, self.page = targets, page

    def run(self, parent):
        for i, child in enumerate(parent):
            if child.tag == "code" and (address := self._address(child.text or "")):
                parent[i] = link = Element("a", href=address)
                link.append(child)
                link.tail, child.tail = child.tail, None
            elif child.tag not in _UNLINKED:
                self.run(child)

    def _address(self, text):
        match = _NAME.fullmatch(text)
        if match and (target := self.targets.get(match[1], self.page)) != self.page:
            return posixpath.relpath(target, posixpath.dirname(self.page) or ".")
        return None
