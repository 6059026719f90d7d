"""The methods of `Generator` that draw vectors."""

from numbadist.random._source import Source


class MultivariateMethods(Source):
    __slots__ = ()
