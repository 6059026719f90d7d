"""Call a formula on symbols to get its graph, from which follow its derivatives and its source."""

from numbadist._tracing import functions  # noqa: F401 (tells symbols what NumPy's functions mean)
