"""Dask arrays as draws, values and parameters. docs/dask.md says how each is kept lazy."""

from numbadist._lazy.chunkwise import evaluate, over_batches, partials, totals
from numbadist._lazy.deferred import defer
from numbadist._lazy.draws import sample

__all__ = ["defer", "evaluate", "over_batches", "partials", "sample", "totals"]
