"""Bring the tables of docs/families.md up to date: python scripts/manual/list_families.py

Each row's call comes from the family's declaration. A new family gets a row at the end of its
table. The order of the rows, and their words for the support and their notes, are kept.
"""

import re
from pathlib import Path

from numbadist import Family, constraints
from numbadist._core.declaration import NO_DEFAULT, Alternative, parameters_of
from numbadist._core.family import fixed_ends
from numbadist._core.parametric import Parametric
from numbadist._core.univariate import Univariate
from numbadist._registry import built_ins

PAGE = Path(__file__).parents[2] / "docs" / "families.md"
_GROUPS = {"_wrappers": "Wrappers", "_catalogue": "Further univariate families"}
_ROW = re.compile(r"^\| `(\w+)\(.*? \|(.*\|.*)\|\n", re.M)


def group_of(family):
    """The title of its table, from the folder that it lies in."""
    package, folder = family.__module__.split(".")[1:3]
    return _GROUPS.get(package, folder.capitalize())


def _call(family):
    if issubclass(family, Family):
        own = [(name, getattr(family, name).default) for name in family.arg_constraints]
        return f"`{family.__name__}({', '.join(n if v is None else f'{n}={v:g}' for n, v in own)})`"
    declared = list(parameters_of(family).values())
    others = [p for p in declared if isinstance(p, Alternative)][1:]
    arguments = [
        p.name if p.default in (None, NO_DEFAULT) else f"{p.name}={p.default:g}"
        for p in declared
        if p not in others
    ]
    call = f"`{family.__name__}({', '.join(arguments)})`" + "," * (len(others) > 1)
    return " or ".join([call, *(f"`{p.name}=`" for p in others)])


def _support(family):
    if issubclass(family, Univariate) and (ends := fixed_ends(family)):
        kind = "integers" if family.support.is_discrete else "reals"
        return f"{kind} from {ends[0]:g} to {ends[1]:g}".replace("inf", "∞")
    moves = isinstance(family.support, property) or family.support is constraints.dependent
    return "depends on the parameters" if moves else f"`{family.support!r}`"


def updated(page):
    families = built_ins(Parametric)

    def row(name, words):
        return f"| {_call(families[name])} |{words}|\n" if name in families else ""

    page = _ROW.sub(lambda match: row(*match.groups()), page)
    listed = {name for name, _ in _ROW.findall(page)}
    for name in sorted(families.keys() - listed):
        table = page.index("|---|", page.index(f"## {group_of(families[name])}\n"))
        end = page.index("\n\n", table) + 1
        page = page[:end] + row(name, f" {_support(families[name])} | ") + page[end:]
    return page


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text("utf-8")), "utf-8")
