from tests.bridges import library
from tests.test_examples import ROOT, run_page


def test_code_in_the_docs():
    library("torch"), library("numpyro")
    run_page(ROOT / "docs" / "bridges.md")
