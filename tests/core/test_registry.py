"""What follows from a family's declaration, and that nothing is left out of the registry."""

import inspect
import runpy
from pathlib import Path

import pytest

import numbadist as nd
from numbadist._core.declaration import parameters_of, typical_arguments
from numbadist._core.parametric import Parametric
from numbadist._registry import built_ins
from tests.catalogue import cases as catalogue

FAMILIES = {
    name: cls for name, cls in built_ins(Parametric).items() if name not in catalogue.FAMILIES
}


def test_the_registered_distributions_are_the_exported_ones():
    exported = {name: getattr(nd, name) for name in nd.__all__}
    classes = {name: value for name, value in exported.items() if inspect.isclass(value)}
    laws = {name: cls for name, cls in classes.items() if issubclass(cls, nd.Distribution)}
    bases = {"Distribution", "Family"}
    assert {name: laws[name] for name in laws.keys() - bases} == built_ins(nd.Distribution)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_declaration_gives_a_constructor_and_a_typical_law(name):
    family, options = FAMILIES[name], ["dtype", "device", "rng", "validate_args"]
    arguments = [a for a in inspect.signature(family, eval_str=True).parameters if a != "lims"]
    assert arguments == [*parameters_of(family), *options] == [*family.arg_constraints, *options]
    d = family(**typical_arguments(family))
    assert d.batch_shape == ()
    assert list(d.params) == list(typical_arguments(family))
    for parameter in parameters_of(family):
        with pytest.raises(AttributeError, match="use replace"):
            setattr(d, parameter, 1.0)
    with pytest.raises(AttributeError):
        d.support = nd.constraints.real


def test_the_manual_s_gallery_shows_every_family():
    root = Path(__file__).parents[2]
    shown_in = runpy.run_path(root / "scripts/manual/gallery.py")["shown_in"]
    page = (root / "docs/families.md").read_text("utf-8")
    assert shown_in(page) == built_ins(nd.Distribution).keys()
