"""The reference pages, from signatures, docstrings and the domains of parameters."""

import functools
import inspect
import re

import docstrings
import pictures
from docstrings import joined, sections, signature, titled

import numbadist as nd
from numbadist._registry import built_ins
from numbadist._wrappers.base import Wrapper

FAMILIES = built_ins(nd.Distribution)
KEYWORDS = ("dtype", "device", "rng", "validate_args")
GROUPS = "Continuous", "Discrete", "Multivariate", "Wrappers"
MATRICES = {
    type(nd.constraints.positive_definite): "a positive definite matrix",
    type(nd.constraints.lower_cholesky): "a lower-triangular matrix with a positive diagonal",
}


class Reference:
    """`pages` has each page's text by its path, and `targets` the address of each public name."""

    def __init__(self):
        self.pages, self.targets = {}, {}
        self._add("distribution", self._class_page, nd.Distribution)
        self._add("family", self._family_base_page)
        self._add("generator", self._generator_page)
        self._add("fit-result", self._fit_page)
        self._add("functions", self._functions_page)
        self._add("transforms", self._transforms_page)
        self._add("constraints", self._constraints_page)
        self.shared = list(self.pages)
        for name, family in FAMILIES.items():
            self._add(name, self._family_page, family)
        self.groups = [
            {group: [self.targets[name] for name in _names_in(group)]} for group in GROUPS
        ]

    def _add(self, stem, write, *arguments):
        self._page = f"reference/{stem}.md"
        self.pages[self._page] = write(*arguments)

    def _target(self, name, anchor=""):
        """A bare name in lower case is not linked, as `fit` or `seed` may mean something else."""
        address = self._page + (anchor and f"#{anchor}")
        self.targets[f"nd.{name}"] = address
        if not name.islower() or "." in name:
            self.targets[name] = address

    def _entry(self, name, value, level=2, prefix=""):
        anchor = name.lower()
        self._target(prefix + name, anchor)
        call = signature(name, value) if callable(value) else ""
        return joined(f"{'#' * level} `{name}` {{#{anchor}}}", call, titled(sections(value)))

    def _members(self, owner, level=2, without=()):
        """Methods and properties. A class's docstring explains its other attributes."""
        names = [name for name in dir(owner) if name[0] != "_" and name not in without]
        members = {name: getattr(owner, name, None) for name in names}
        entries = [
            self._entry(name, member, level, f"{owner.__name__}.")
            for name, member in members.items()
            if inspect.isfunction(member)
            or inspect.ismethod(member)
            or isinstance(member, property | functools.cached_property)
            or inspect.isfunction(getattr(member, "fget", None))
        ]
        return joined(*entries).strip()

    def _class_page(self, owner, without=()):
        self._target(name := owner.__name__)
        return joined(f"# {name}", titled(sections(owner)), self._members(owner, without=without))

    def _family_base_page(self):
        page = self._class_page(nd.Family, without=dir(nd.Distribution))
        return joined(page, self._entry("Parameter", nd.Parameter))

    def _fit_page(self):
        return joined(self._class_page(nd.FitResult), self._entry("Linear", nd.Linear))

    def _generator_page(self):
        page = self._class_page(nd.Generator)
        for name in nd.random.__all__:
            if address := self.targets.get(f"Generator.{name}"):
                self.targets[f"nd.random.{name}"] = self.targets[f"rng.{name}"] = address
        return page

    def _functions_page(self):
        values = {name: getattr(nd, name) for name in nd.__all__ if name.islower()}
        entries = [
            self._entry(name, value)
            for name, value in values.items()
            if callable(value) and not isinstance(value, nd.Transform)
        ]
        return joined("# Functions", "These are attributes of `numbadist`.", *entries)

    def _transforms_page(self):
        module, base = nd.transforms, nd.Transform
        self._target("transforms")
        names = [name for name in module.__all__ if name.endswith("Transform")]
        return joined(
            "# Transforms",
            titled(sections(module)),
            self._entry("Transform", base),
            self._members(base, level=3),
            *(self._entry(name, getattr(module, name)) for name in names if name != "Transform"),
        )

    def _constraints_page(self):
        module = nd.constraints
        values = {name: getattr(module, name) for name in module.__all__}
        self._target("constraints")
        rows, entries = ["| Constraint | Set |", "|---|---|"], []
        for name, value in values.items():
            if inspect.isclass(value) or inspect.isfunction(value):
                entries.append(self._entry(name, value, prefix="constraints."))
            else:
                self._target(f"constraints.{name}")
                rows.append(f"| `{name}` | {_set(value)} |")
            if value is module.Constraint:
                entries.append(self._members(value, level=3))
        return joined("# Constraints", titled(sections(module)), "\n".join(rows), *entries)

    def _family_page(self, family):
        self._target(name := family.__name__)
        texts, arguments = sections(family), inspect.signature(family).parameters
        texts[""] = joined(
            texts[""], f"![]({name}.svg)", f"{pictures.caption(name)}\n{{: .caption }}"
        )
        if "Parameters" in texts:
            texts["Parameters"] = joined(texts["Parameters"], _domains(family))
        lacked = [] if hasattr(pictures.law_of(name), "param_shape") else ["param_shape"]
        texts["Methods and properties"] = joined(
            "`Distribution` describes those that every family has, and the keywords `dtype`, "
            "`device`, `rng` and `validate_args`.",
            self._members(family, level=3, without=[*dir(nd.Distribution), *arguments, *lacked]),
        )
        page = joined(f"# {name}", signature(f"nd.{name}", family), titled(texts, level=2))
        imported = f"```pycon\n>>> from numbadist import {name}\n"
        return re.sub(r"```pycon\n(?!>>> import numbadist)", imported, page)


def catalogue():
    """A table of each group's calls and summaries."""
    tables = []
    for group in GROUPS:
        rows = [
            f"| `{docstrings.call(name, FAMILIES[name], KEYWORDS).replace('=None', '')}` "
            f"| {docstrings.summary(FAMILIES[name])} |"
            for name in _names_in(group)
        ]
        tables += [f"### {group}", "\n".join(["| Family | Description |", "|---|---|", *rows])]
    return joined("## All families", *tables)


def _names_in(group):
    return [name for name in FAMILIES if _group_of(name) == group]


def _group_of(name):
    d = pictures.law_of(name)
    if d.event_shape and name != "Independent":
        return "Multivariate"
    if isinstance(d, Wrapper):
        return "Wrappers"
    return "Discrete" if d.support.is_discrete else "Continuous"


def _set(constraint):
    """An instance of a public class is shown as it is built, as the docstring is too general."""
    kind = type(constraint)
    return " ".join(kind.__doc__.split()) if kind.__name__[0] == "_" else f"`{constraint!r}`"


def _domains(family):
    """The ranges that the constructor checks, in a box that opens on a click."""
    forms, rows = getattr(family, "_FORMS", ()), {}
    for form in forms:
        for name, domain in zip(form.names, form.domains, strict=True):
            whole = ["a number", "a vector", "a matrix"][domain.row]
            if domain.row == 2:
                whole = MATRICES.get(type(family.arg_constraints[name]), whole)
            rows[name] = f"| `{name}` | {whole} | {_powers(domain.rule)} |"
    if not rows:
        return ""
    header = ["| Parameter | For each distribution | Each entry must be |", "|---|---|---|"]
    relations = sorted({_powers(form.relation.rule) for form in forms if form.relation})
    return joined(
        '<details markdown="1"><summary>The exact ranges that are accepted</summary>',
        "\n".join([*header, *rows.values()]),
        *(f"Also, {rule.rstrip('.')}." for rule in relations),
        "</details>",
    )


def _powers(rule):
    raised = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
    return re.sub(r"\*\*(-?\d+)", lambda match: match[1].translate(raised), rule)
