"""Read a function of LLVM IR into blocks, ordered so that lanes can run them in lockstep."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

LOCAL = re.compile(r"%v\d+")
_ANY_NAME = r'(?:"[^"]*"|[-\w.$]+)'


class Unsupported(Exception):
    """The function has something that has no form in lanes."""


class Phi(NamedTuple):
    name: str
    kind: str
    incoming: dict[str, str]
    """The value, by the block that it comes from."""


@dataclass
class Block:
    phis: list[Phi] = field(default_factory=list)
    instructions: list[tuple[str, str]] = field(default_factory=list)
    """(the result's name or "", the rest)"""
    condition: str = "true"
    successors: list[str] = field(default_factory=list)
    """For a true condition, then for a false one."""
    latch_of: str | None = None
    is_header: bool = False


def parse(function: str) -> tuple[list[tuple[str, str]], dict[str, Block]]:
    """The (type, name) of each argument, and the blocks in order. All names become %v0, %v1, …"""
    names: dict[str, str] = {}

    def renamed(match: re.Match[str]) -> str:
        return names.setdefault(match[1], f"%v{len(names)}")

    function = re.sub(r"(?m)^;.*\n|, ![\w.]+ !\d+| +; preds.*| #\d+", "", function)
    function = re.sub(rf"(?m)^({_ANY_NAME}):", r"%\1:", function)
    head, *lines, _ = re.sub(f"%({_ANY_NAME})", renamed, function).strip().splitlines()
    arguments = re.findall(r"[(,] ?(\w+)[^%]*(%v\d+)", head[head.index("(ptr") :])
    blocks: dict[str, Block] = {}
    for line in filter(None, map(str.strip, lines)):
        if line.endswith(":"):
            block = blocks[line[:-1]] = Block()
        elif phi := re.match(r"(\S+) = phi (\w+) \[ (.*) \]$", line):
            pairs = (pair.rsplit(", ", 1) for pair in phi[3].split(" ], [ "))
            block.phis.append(Phi(phi[1], phi[2], {source: value for value, source in pairs}))
        elif line.startswith("br "):
            block.successors = re.findall(r"label (%v\d+)", line)
            block.condition = line.split()[2][:-1] if line.startswith("br i1") else "true"
        elif not line.startswith(("ret ", "unreachable")):
            name, _, instruction = line.rpartition(" = ")
            block.instructions.append((name, instruction))
    return arguments, _ordered(blocks)


def _reverse_postorder(blocks: dict[str, Block]) -> list[str]:
    entry = next(iter(blocks))
    seen, finished, path = {entry}, [], [(entry, iter(blocks[entry].successors))]
    while path:
        if (ahead := next(path[-1][1], None)) is None:
            finished.append(path.pop()[0])
        elif ahead not in seen:
            seen.add(ahead)
            path.append((ahead, iter(blocks[ahead].successors)))
    return finished[::-1]


def _ordered(blocks: dict[str, Block]) -> dict[str, Block]:
    """Every jump goes forwards, but for a latch's. A loop's blocks stand together, latch last."""
    rank = {label: i for i, label in enumerate(_reverse_postorder(blocks))}
    sources: dict[str, list[str]] = {label: [] for label in rank}
    for label in rank:
        for successor in blocks[label].successors:
            sources[successor].append(label)
    loops: dict[str, list[int]] = {label: [] for label in rank}
    for header in rank:
        if not (body := [label for label in sources[header] if rank[label] >= rank[header]]):
            continue
        if len(sources[header]) != 2 or blocks[body[0]].latch_of:
            raise Unsupported("a loop needs one way in and one latch")
        blocks[header].is_header, blocks[body[0]].latch_of = True, header
        for label in body:
            if rank[label] < rank[header]:
                raise Unsupported("a jump enters the middle of a loop")
            body += {*sources[label]} - {*body} if label != header else ()
            loops[label].append(rank[header])
    return {label: blocks[label] for label in sorted(rank, key=lambda b: [*loops[b], rank[b]])}
