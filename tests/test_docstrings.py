"""Every public name has a numpydoc docstring, which explains exactly its parameters."""

import doctest
import functools
import inspect

import pytest
from numpydoc.docscrape import NumpyDocString

import numbadist as nd
from numbadist._registry import is_ours

SHARED = {"dtype", "device", "rng", "validate_args"}
"""`Distribution` explains these, so other docstrings need not."""
PUBLIC = {
    name if module in (nd, nd.transforms) else f"{module.__name__[10:]}.{name}": value
    for module in (nd, nd.random, nd.transforms, nd.constraints)
    for name in module.__all__
    if not isinstance(value := getattr(module, name), nd.Transform | nd.constraints.Constraint)
    and callable(value)
    and (module is nd or value is not getattr(nd, name, None))
    and not (module is nd.random and hasattr(nd.Generator, name))
}


def members_of(cls):
    """Its methods and properties, each with its docstring or that of the one it overrides."""
    bases = [base for base in cls.__mro__ if is_ours(base)]
    for name in {name for base in bases for name in vars(base) if name[0] != "_"}:
        versions = [vars(base)[name] for base in bases if name in vars(base)]
        member, doc = versions[0], next(filter(None, (v.__doc__ for v in versions)), None)
        if inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
            yield name, getattr(cls, name), doc
        elif isinstance(member, functools.cached_property) or hasattr(member, "fget"):
            yield name, None, doc


@functools.cache
def explained_in(doc):
    parsed = NumpyDocString(inspect.cleandoc(doc))
    items = [item for item in parsed["Parameters"] + parsed["Other Parameters"] if item.desc]
    return [name.strip("* ") for item in items for name in item.name.split(",")]


def fault_of(function, doc):
    if not doc:
        return "has no docstring"
    taken = set(inspect.signature(function).parameters) - {"self"} if function else set()
    explained = explained_in(doc)
    if sorted(explained) != sorted(taken - (SHARED - set(explained))):
        return f"takes {sorted(taken)}, but explains {sorted(explained)}"
    return None


@pytest.mark.parametrize("name", PUBLIC)
def test_the_docstrings_explain_the_parameters(name):
    value = PUBLIC[name]
    entries = [(name, value, value.__doc__), *(members_of(value) if inspect.isclass(value) else ())]
    faults = [f"{name} {fault}" for name, *entry in entries if (fault := fault_of(*entry))]
    assert faults == []


def test_the_shared_keywords_are_explained_once():
    for keyword in SHARED:
        assert keyword in nd.Distribution.__doc__


@pytest.mark.parametrize(
    ("names", "passes"),
    [("x, n", True), ("x, n, rng", True), ("x", False), ("x, n, m", False), ("x, n, n", False)],
)
def test_a_missing_or_spare_parameter_is_noticed(names, passes):
    doc = f"Draw.\n\nParameters\n----------\n{names} : int\n    Some numbers."
    assert (fault_of(lambda x, n, rng: None, doc) is None) == passes


@pytest.mark.parametrize("value", [nd.Generator, nd.Generator.resample, nd.Transform])
def test_the_examples_of_generators_and_transforms(value):
    failed, attempted = doctest.testmod(inspect.getmodule(value))
    assert attempted > failed == 0
