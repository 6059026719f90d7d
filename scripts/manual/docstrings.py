"""Signatures and numpydoc docstrings, as Markdown."""

import doctest
import inspect
import re
import textwrap

from numpydoc.docscrape import NumpyDocString

_LISTS = "Parameters", "Other Parameters", "Attributes", "Returns", "Yields", "Raises", "Warns"
_PROSE = "Warnings", "Notes", "References"


def joined(*parts):
    return "\n\n".join(part.strip("\n") for part in parts if part) + "\n"


def code(text, language="python"):
    return f"```{language}\n{text}\n```"


def call(name, function, without=()):
    """The signature, with no annotations."""
    signature = inspect.signature(function)
    kept = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name not in ("self", *without)
    ]
    text = name + str(signature.replace(parameters=kept, return_annotation=signature.empty))
    return re.sub(r"<class 'numpy\.(\w+)'>", r"np.\1", text)


def signature(name, function):
    indent = " " * (len(name) + 1)
    return code(textwrap.fill(call(name, function), 88, subsequent_indent=indent))


def summary(value):
    return " ".join(_parsed(value)["Summary"])


def sections(value):
    """Each section's Markdown by its title, in order. The opening text has the title ""."""
    doc = _parsed(value)
    references = [
        f"- {', '.join(f'`{name}`' for name, _ in names)}{': ' * bool(text)}{' '.join(text)}"
        for names, text in doc["See Also"]
    ]
    texts = {
        "": joined("\n".join(doc["Summary"]), "\n".join(doc["Extended Summary"])),
        **{title: joined(*map(_definition, doc[title])) for title in _LISTS},
        **{title: "\n".join(doc[title]) for title in _PROSE},
        "See also": "\n".join(references),
        "Examples": "\n".join(doc["Examples"]),
    }
    return {title: _fenced(text) for title, text in texts.items() if text.strip()}


def titled(texts, level=None):
    """The sections under headings of a level, or under labels that the contents leave out."""
    style = "#" * level + " {}" if level else "{}\n{{: .section }}"
    return joined(*(joined(title and style.format(title), text) for title, text in texts.items()))


def _parsed(value):
    return NumpyDocString(inspect.getdoc(value) or "")


def _definition(item):
    term = " ".join([f"`{item.name}`"] * bool(item.name) + [f"*{item.type}*"] * bool(item.type))
    text = textwrap.indent("\n".join(item.desc), "    ")
    return f"{term}\n:{text[1:]}" if text else term


def _fenced(text):
    """Put each run of doctest examples in a block of code."""
    parts, session = [], ""
    for part in [*doctest.DocTestParser().parse(text), "\n"]:
        if isinstance(part, doctest.Example):
            session += ">>> " + part.source.rstrip().replace("\n", "\n... ") + "\n" + part.want
        elif part:
            parts += [session and code(session.rstrip(), "pycon"), part]
            session = ""
    return joined(*parts)
