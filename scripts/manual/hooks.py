"""MkDocs' hooks: they add the pages and pictures that are made at build time."""

import itertools
import re
from pathlib import Path

import pictures
import reference
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted(ROOT.glob("docs/examples/*.py"))
BLOCK = re.compile(r"^```python\n(.*?)^```\n", re.M | re.S)
_generated = {}


def on_config(config):
    _generated["index.md"] = _read("README.md").replace("](docs/", "](")
    _generated["changelog.md"] = _read("CHANGELOG.md").replace("](docs/", "](")
    examples = _section(config.nav, "Examples")
    for path in EXAMPLES:
        title, source = path.stem.replace("_", " ").capitalize(), _read(path)
        page = f"# {title}\n\n[Download {path.name}](./{path.name})\n\n```python\n{source}```\n"
        _generated[uri := f"examples/{path.stem}.md"] = page
        examples.append(uri)
    pages, nav = reference.pages(_read("docs/families.md"))
    _generated.update(pages)
    _section(config.nav, "Reference").extend(nav)


def on_files(files, config):
    for name in reference.FAMILIES:
        _generated[f"reference/{name}.svg"] = pictures.of_family(name)
    for i, svg in enumerate(pictures.of_blocks(BLOCK.findall(_read("docs/plots.md")))):
        _generated[f"plots-{i}.svg"] = svg
    for uri, content in _generated.items():
        files.append(File.generated(config, uri, content=content))
    return files


def on_page_markdown(markdown, page, **_):
    """Pages are written to read well in the repository, so their links change for the site."""
    uri = page.file.src_uri
    markdown = markdown.replace("](../README.md", "](index.md")
    markdown = markdown.replace("](../CHANGELOG.md", "](changelog.md")
    markdown = re.sub(r"\]\((examples/\w+)\.py\)", r"](\1.md)", markdown)
    if uri in ("families.md", "wrappers.md"):
        markdown = re.sub(r"(?<=^\| )`(\w+)\(.*?\)`", _link_to_family, markdown, flags=re.M)
    if uri == "plots.md":
        numbers = itertools.count()
        markdown = BLOCK.sub(
            lambda block: f"{block[0]}\n![What this code draws](plots-{next(numbers)}.svg)\n",
            markdown,
        )
    return markdown


def _link_to_family(match):
    return f"[{match[0]}](reference/{match[1]}.md)" if match[1] in reference.FAMILIES else match[0]


def _read(path):
    return (ROOT / path).read_text("utf-8")


def _section(nav, title):
    for entry in nav:
        for name, children in entry.items() if isinstance(entry, dict) else ():
            if name == title:
                return children
            if isinstance(children, list) and (found := _section(children, title)) is not None:
                return found
    return None
