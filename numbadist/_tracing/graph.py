"""A formula as a graph of primitives. Each node is also the symbol for its own value."""

from __future__ import annotations

import dataclasses
import hashlib
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from numbadist._tracing import branches

FUNCTIONS: dict[str, Callable[..., Node]] = {}
"""What each of NumPy's and SciPy's functions does to symbols, by its name."""


@dataclasses.dataclass(frozen=True, eq=False)
class Primitive:
    """An operation with scalar code and a derivative of its own."""

    name: str
    """Enters the digest of a graph, so it must tell apart all primitives that differ."""
    code: str | Callable[..., object] = ""
    """A template for its source, or a scalar function."""
    slopes: Callable[..., Sequence[Node | float]] | None = None
    """From its value and its arguments, the partial derivative in each `active` argument."""
    active: slice = dataclasses.field(default_factory=lambda: slice(None))
    """The arguments through which a derivative passes."""
    unread: slice = dataclasses.field(default_factory=lambda: slice(0))
    """The arguments that only `slopes` reads, as `code` has them in another form."""
    fold: Callable[..., Any] | None = None
    """The same operation on Python numbers."""
    boolean: bool = False
    number: bool = True
    """Its value is a float or a truth value, and not a tuple or an integer."""
    steep: bool = False
    """A slope may be infinite where the argument does not move."""
    quick: Callable[..., object] | None = None
    """A version of `code` that vectorises, and gives NaN for what it cannot do."""
    quick_reads: slice = dataclasses.field(default_factory=lambda: slice(None))
    """The operands that `quick` takes."""
    landmarks: Callable[..., Sequence[Node]] | None = None
    """From its other arguments, the values of its first at which it peaks or is not smooth."""
    stepwise: bool = False
    """Its values between the integers say nothing of those at them."""

    def __call__(self, *operands: Node | float) -> Node:
        args = tuple(map(as_node, operands))
        if self.fold is not None and all(arg.op is CONSTANT for arg in args):
            with np.errstate(all="ignore"):
                return constant(self.fold(*(arg.value for arg in args)))
        return Node(self, args)


CONSTANT, VARIABLE, FLAG = Primitive("constant"), Primitive("variable"), Primitive("flag")
HANDLE = Primitive("handle", number=False)
"""A variable that is no number, such as a stream."""


def unsupported(what: str) -> NoReturn:
    raise TypeError(f"a formula cannot use {what}")


class Node(np.lib.mixins.NDArrayOperatorsMixin):
    """`==` builds a comparison, so nodes are told apart by `key`: a digest of all below them."""

    def __init__(self, op: Primitive, args: tuple[Node, ...], value: Any = None) -> None:
        self.op, self.args, self.value = op, args, value
        text = " ".join([op.name, repr(value), *(arg.key for arg in args)])
        self.key: str = hashlib.sha256(text.encode()).hexdigest()[:32]
        self.boolean: bool = op.boolean or op is FLAG or type(value) is bool
        own = [value] if op in (VARIABLE, FLAG, HANDLE) else []
        self.variables: frozenset[str] = frozenset(own).union(*(arg.variables for arg in args))

    @property
    def operands(self) -> list[Node]:
        """The arguments that its code takes."""
        operands = list(self.args)
        del operands[self.op.unread]
        return operands

    def equals(self, number: float) -> bool:
        """Whether it is this constant."""
        return self.op is CONSTANT and self.value == number

    def __repr__(self) -> str:
        return f"<symbol for {self.op.name if self.args else self.value}>"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(getattr(operand, "takes_symbols", False) for operand in inputs):
            return NotImplemented
        if method != "__call__":
            unsupported(f"{ufunc.__name__}.{method}")
        if any(target is not self for target in options.pop("out", ())) or options:  # not `+=`
            unsupported(f"the keywords of {ufunc.__name__}")
        return apply(ufunc.__name__, *inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Node:
        if options:
            unsupported(f"the keywords of {function.__name__}")
        return apply(function.__name__, *args)

    def __bool__(self) -> bool:
        if self.op is CONSTANT:
            return bool(self.value)
        return branches.decide(self.key, self)

    def __array__(self, *arguments: object, **options: object) -> NoReturn:
        unsupported("a function that makes an array of x or of a parameter")

    def __float__(self) -> NoReturn:
        unsupported("a function that makes a Python number of x or of a parameter")

    def __index__(self) -> NoReturn:
        unsupported("x or a parameter as an int, an index or the length of a loop")

    def __getitem__(self, index: object) -> NoReturn:
        unsupported("an index into x or a parameter, each of which is one number")


def apply(name: str, *operands: Any) -> Node:
    """One of NumPy's or SciPy's functions, on symbols and numbers."""
    if name not in FUNCTIONS:
        unsupported(f"the function {name}")
    return FUNCTIONS[name](*operands)


def constant(value: float) -> Node:
    return Node(CONSTANT, (), bool(value) if isinstance(value, bool | np.bool_) else float(value))


def variable(name: str) -> Node:
    return Node(VARIABLE, (), name)


def flag(name: str) -> Node:
    """A variable that is true or false."""
    return Node(FLAG, (), name)


def as_node(value: object) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, np.ndarray):
        if value.ndim:
            unsupported(f"an array of shape {value.shape} where one number is needed")
        value = value[()]
    if not isinstance(value, numbers.Real | np.bool_):
        unsupported(f"a {type(value).__name__} where a real number is needed")
    return constant(value)  # type: ignore[arg-type]


def in_order(
    outputs: Iterable[Node], inputs_of: Callable[[Node], Sequence[Node]] = lambda node: node.args
) -> list[Node]:
    """Each node that the outputs need, once, and after those that it needs."""
    done: dict[str, Node] = {}
    pending = [(node, False) for node in reversed(list(outputs))]
    while pending:
        node, ready = pending.pop()
        if ready:
            done[node.key] = node
        elif node.key not in done:
            pending += [(node, True), *((arg, False) for arg in reversed(inputs_of(node)))]
    return list(done.values())


def substituted(output: Node, values: Mapping[str, Node]) -> Node:
    """The same formula, with other values for some of its variables."""
    found: dict[str, Node] = {}
    for node in in_order([output]):
        if node.variables.isdisjoint(values):
            found[node.key] = node
        elif node.args:
            found[node.key] = node.op(*(found[arg.key] for arg in node.args))
        else:
            found[node.key] = values[node.value]
    return found[output.key]


def digest(*parts: object) -> str:
    """A name for some graphs and settings, which is the same in every process."""
    text = " ".join(part.key if isinstance(part, Node) else repr(part) for part in parts)
    return hashlib.sha256(text.encode()).hexdigest()[:20]
