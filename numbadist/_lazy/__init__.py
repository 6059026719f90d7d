"""Dask arrays as draws, values and parameters. docs/architecture.md says how each is kept lazy."""

from numbadist._lazy.chunkwise import between, evaluate, over_batches, partials, totals
from numbadist._lazy.draws import sample
from numbadist._lazy.fitting import fit_chunks, read_lazily
from numbadist._lazy.flattening import assembler
from numbadist._lazy.likelihood import LazyLikelihood
from numbadist._lazy.parameters import defer, expanded

__all__ = [
    "LazyLikelihood",
    "assembler",
    "between",
    "defer",
    "evaluate",
    "expanded",
    "fit_chunks",
    "over_batches",
    "partials",
    "read_lazily",
    "sample",
    "totals",
]
