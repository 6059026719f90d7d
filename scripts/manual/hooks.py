"""MkDocs' hooks: they add the pages and pictures that are made at build time."""

import re
from pathlib import Path

import figures
import gallery
import markup
import pictures
import reference
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[2]
TITLES = {"hmc": "Hamiltonian Monte Carlo"}
EXAMPLES = sorted(ROOT.glob("docs/examples/*.py"))
_reference = reference.Reference()
_markup = markup.Markup(_reference.targets)
_generated = {}


def on_config(config):
    config.markdown_extensions += ["attr_list", "def_list", "md_in_html", "pymdownx.arithmatex"]
    config.markdown_extensions.append(_markup)
    bare = {"generic": True, "tex_inline_wrap": ["", ""], "tex_block_wrap": ["", ""]}
    config.mdx_configs["pymdownx.arithmatex"] = bare

    _generated["index.md"] = _read("README.md").replace("](docs/", "](")
    _generated["changelog.md"] = _read("CHANGELOG.md").replace("](docs/", "](")
    examples = _section(config.nav, "Examples")
    for path in EXAMPLES:
        title, source = TITLES.get(path.stem, path.stem.replace("_", " ").capitalize()), _read(path)
        page = f"# {title}\n\n[Download {path.name}](./{path.name})\n\n```python\n{source}```\n"
        _generated[uri := f"examples/{path.stem}.md"] = page
        examples.append(uri)
    _generated.update(_reference.pages)
    listed = _section(config.nav, "Reference")
    listed[:] = [*_reference.shared, *listed, *_reference.groups]


def on_files(files, config):
    def add(uri, content):
        files.append(File.generated(config, uri, content=content))

    for uri, page in _generated.items():
        add(uri, page)
    for name in reference.FAMILIES:
        picture, thumbnail = pictures.of_family(name)
        add(f"reference/{name}.svg", picture)
        add(f"reference/{name}-thumbnail.svg", thumbnail)
    return files


def on_page_markdown(markdown, page, config, files):
    """Pages are written to read well in the repository, so they change a little for the site."""
    _markup.page = uri = page.file.src_uri
    markdown = markdown.replace("](../README.md", "](index.md")
    markdown = markdown.replace("](../CHANGELOG.md", "](changelog.md")
    markdown = re.sub(r"\]\((examples/\w+)\.py\)", r"](\1.md)", markdown)
    if uri == "families.md":
        markdown = f"{gallery.with_thumbnails(markdown)}\n{reference.catalogue()}"
    if uri not in _reference.pages:  # their blocks are signatures
        markdown, drawn = figures.illustrated(markdown, Path(uri).stem)
        for name, svg in drawn.items():
            files.append(File.generated(config, Path(uri).with_name(name).as_posix(), content=svg))
    return markdown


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
