"""The reference pages, from signatures, docstrings and the domains of parameters."""

import inspect
import re

import list_families
import pictures

import numbadist as nd
from numbadist._registry import built_ins

FAMILIES = built_ins(nd.Distribution)
KEYWORDS = ("dtype", "device", "rng", "validate_args")
MATRICES = {
    type(nd.constraints.positive_definite): "a positive definite matrix",
    type(nd.constraints.lower_cholesky): "a lower-triangular matrix with a positive diagonal",
}
FOREIGN_NAMES = set(dir(nd.Distribution)) - set(dir(nd.Normal()))


def pages(catalogue):
    """Each page's text by its path, and their navigation. `catalogue` is docs/families.md."""
    catalogue = re.sub(r"\]\((?=\w+\.md)", "](../", catalogue)  # the pages lie one folder down
    rows = re.findall(r"^\| `(\w+)\(.*?\| (.*?) \|(.*)\|$", catalogue, re.M)
    remarks = {name: f"**Support:** {support}. {notes.strip()}" for name, support, notes in rows}
    shared = {
        "distribution": _class_page("Shared methods", nd.Distribution),
        "family": _family_base_page(),
        "generator": _class_page("Generator", nd.Generator),
        "fit-result": _joined(_class_page("FitResult", nd.FitResult), _entry("Linear", nd.Linear)),
        "functions": _functions_page(),
        "transforms": _transforms_page(),
        "constraints": _constraints_page(),
    }
    texts = {f"reference/{name}.md": text for name, text in shared.items()}
    nav, groups = list(texts), {}
    for name, family in FAMILIES.items():
        group, uri = list_families.group_of(family), f"reference/{name}.md"
        texts[uri] = _family_page(family, "" if group == "Wrappers" else remarks[name])
        groups.setdefault(group, []).append(uri)
    return texts, nav + [{group: groups[group]} for group in sorted(groups)]


def _joined(*parts):
    return "\n\n".join(part for part in parts if part) + "\n"


def _code(text, language="python"):
    return f"```{language}\n{text}\n```"


def _call(name, function):
    """A signature with no annotations."""
    signature = inspect.signature(function)
    kept = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    text = name + str(signature.replace(parameters=kept, return_annotation=signature.empty))
    text = re.sub(r"<class 'numpy\.(\w+)'>", r"np.\1", text)
    return text.replace(", *, ", ",\n" + " " * (len(name) + 1) + "*, ") if len(text) > 88 else text


def _docstring(value):
    """The prose in Markdown, and the example."""
    prose, prompt, example = (inspect.getdoc(value) or "").partition(">>>")
    prose = re.sub(r"^(\w+)\n-{3,}\n", r"**\1**\n\n", prose, flags=re.M)
    prose = re.sub(r"^([\w*, ]+?)(?: : (.*))?\n    ", _argument, prose, flags=re.M)
    return prose.strip(), _code(prompt + example, "pycon") if prompt else ""


def _argument(match):
    return f"- `{match[1]}`" + (f" ({match[2]})" if match[2] else "") + ": "


def _entry(name, value, level="##"):
    call = _code(_call(name, value)) if callable(value) else ""
    return _joined(f"{level} `{name}`", call, *_docstring(value))


def _members(owner, without=(), level="##"):
    """Those that have no docstring, such as `mean`, are listed in one line."""
    names = [n for n in dir(owner) if not (n[0] == "_" or n in FOREIGN_NAMES or n in without)]
    members = {name: getattr(owner, name) for name in names}
    told = [n for n, m in members.items() if callable(m) or (isinstance(m, property) and m.__doc__)]
    plain = ", ".join(f"`{name}`" for name in names if name not in told)
    entries = [_entry(name, members[name], level) for name in told]
    return _joined(plain and f"**Attributes**, besides those below: {plain}.", *entries).strip()


def _class_page(title, owner):
    return _joined(f"# {title}", *_docstring(owner), _members(owner))


def _family_base_page():
    guide = "[Defining a family](../defining.md) is the guide."
    return _joined("# Family", *_docstring(nd.Family), guide, _entry("Parameter", nd.Parameter))


def _functions_page():
    names = [name for name in nd.__all__ if name.islower() and callable(getattr(nd, name))]
    entries = [_entry(name, getattr(nd, name)) for name in names if name != "identity_transform"]
    return _joined("# Functions", "These are attributes of `numbadist`.", *entries)


def _transforms_page():
    module, base = nd.transforms, nd.Transform
    names = [name for name in module.__all__ if name.endswith("Transform") and name != "Transform"]
    return _joined(
        "# Transforms",
        inspect.getdoc(module),
        "`identity_transform` changes nothing. [The guide](../transforms.md) has examples.",
        _entry("Transform", base),
        _members(base, level="###"),
        *(_entry(name, getattr(module, name)) for name in names),
    )


def _constraints_page():
    module = nd.constraints
    values = {name: getattr(module, name) for name in module.__all__}
    makers = [name for name, v in values.items() if inspect.isclass(v) or inspect.isfunction(v)]
    rows = [f"| `{name}` | {_set(value)} |" for name, value in values.items() if name not in makers]
    return _joined(
        "# Constraints",
        inspect.getdoc(module),
        "\n".join(["| Constraint | Set |", "|---|---|", *rows]),
        *(_entry(name, values[name]) for name in makers),
    )


def _set(constraint):
    """An instance of a public class is shown as it is built, as the docstring is too general."""
    kind = type(constraint)
    if kind.__name__[0] != "_":
        return f"`{constraint!r}`"
    return kind.__doc__ or f"{kind.__name__[1:]} matrices.".replace("rT", "r-t")


def _family_page(family, remarks):
    name, (prose, example) = family.__name__, _docstring(family)
    arguments = [n for n in inspect.signature(family).parameters if n not in KEYWORDS]
    others = _members(family, without=[*dir(nd.Distribution), *arguments], level="###")
    return _joined(
        f"# {name}",
        _code(_call(f"nd.{name}", family)),
        _linked(prose, name),
        remarks or "[Wrappers](../wrappers.md) has its gradients, summaries and limits.",
        f"![{pictures.caption(name)}]({name}.svg)",
        pictures.caption(name),
        *([] if "**Parameters**" in prose else ["## Parameters", _parameters(family)]),
        "`dtype`, `device`, `rng`, `validate_args` and the methods are "
        "[those of every family](distribution.md).",
        "## Example",
        example.replace(">>>", f">>> from numbadist import {name}\n>>>", 1),
        others and f"## Its own members\n\n{others}",
    )


def _linked(prose, own):
    def link(match):
        other = match[1] in FAMILIES and match[1] != own
        return f"[{match[0]}]({match[1]}.md)" if other else match[0]

    return re.sub(r"`(\w*)[^`]*`", link, prose)


def _parameters(family):
    forms, rows = getattr(family, "_FORMS", ()), {}
    for form in forms:
        for name, domain in zip(form.names, form.domains, strict=True):
            whole = ["a number", "a vector", "a matrix"][domain.row]
            if domain.row == 2:
                whole = MATRICES.get(type(family.arg_constraints[name]), whole)
            rows[name] = f"| `{name}` | {whole} | {_powers(domain.rule)} |"
    if not rows:
        return "The arguments are described above."
    header = ["| Parameter | For each law | Each entry must be |", "|---|---|---|"]
    choices = " or ".join(f"`({', '.join(form.names)})`" for form in forms)
    relations = sorted({_powers(form.relation.rule) for form in forms if form.relation})
    return _joined(
        "\n".join([*header, *rows.values()]),
        f"Give {choices}." if len(forms) > 1 else "",
        *(f"Also, {rule}." for rule in relations),
    )


def _powers(rule):
    raised = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
    return re.sub(r"\*\*(-?\d+)", lambda match: match[1].translate(raised), rule)
