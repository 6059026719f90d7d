"""Read each lane's own row a whole vector at a time, through a transposed copy of it.

A gather takes many cycles for each lane. But lanes that loop over their rows all want the same
entry, so a window on the stack holds the rows side by side. A short row fits whole, and is turned
once for all passes. Of a long row, each load keeps its own cache line's worth.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from numbadist._compiler.lanes.flow import Block

SIZES = {"i8": 1, "float": 4, "double": 8, "i64": 8}
WINDOW_BYTES, LINE_BYTES = 512, 64
"""How much of each lane's row is held, if that is all of it and if it is not."""
HEADER_BYTES = 64
"""A window starts with the position of its first entry."""

_CAST = re.compile(r"inttoptr i64 (%v\d+) to ptr$")
_STEP = re.compile(r"getelementptr [a-z ]*?(\w+), ptr (%v\d+), i64 (%v\d+|-?\d+)$")
_LOAD = re.compile(r"load i64, ptr (%v\d+)")


class Rows(NamedTuple):
    """Two of a body's arguments: a table of each element's row address, and the rows' length."""

    position: int
    """That of the first, among the arguments after the index."""
    itemsize: int
    shared: bool
    """Long runs of elements have the same row. A vector then ends with its run."""


class Place(NamedTuple):
    """A pointer into each lane's row."""

    rows: Rows
    steps: tuple[tuple[int, str], ...]
    """Its offset is the sum of these products of a size in bytes and a value."""


def places_in(blocks: dict[str, Block], index: str, rows: dict[str, Rows]) -> dict[str, Place]:
    """Follow each table of addresses to the pointers. A shared row's becomes the first lane's."""
    tables: dict[str, Rows] = {}
    entries: dict[str, Rows] = {}
    addresses: dict[str, Rows] = {}
    places: dict[str, Place] = {}
    for block in blocks.values():
        for at, (name, text) in enumerate(block.instructions):
            if cast := _CAST.match(text):
                if cast[1] in rows:
                    tables[name] = rows[cast[1]]
                elif cast[1] in addresses:
                    places[name] = Place(addresses[cast[1]], ())
            elif step := _STEP.match(text):
                kind, base, offset = step.groups()
                if base in tables and (kind, offset) == ("i64", index):
                    entries[name] = tables[base]
                    if tables[base].shared:
                        block.instructions[at] = name, text.removesuffix(index) + "%first"
                elif base in places and kind in SIZES:
                    own, steps = places[base]
                    places[name] = Place(own, (*steps, (SIZES[kind], offset)))
            elif (load := _LOAD.match(text)) and load[1] in entries:
                addresses[name] = entries[load[1]]
    return places


def _shuffle(kind: str, first: str, second: str, order: list[int]) -> str:
    picks = ", ".join(f"i32 {i}" for i in order)
    return f"shufflevector {kind} {first}, {kind} {second}, <{len(order)} x i32> <{picks}>"


def _turned_block(kind: str, width: int, side: int) -> list[str]:
    """Move entries %i to %i + side of each row. Shuffles stay within halves of 128 bits."""
    half, whole, lines = f"<{side} x {kind}>", f"<{2 * side} x {kind}>", []
    for lane in range(width):
        lines.append(f"%from{lane} = getelementptr {kind}, ptr %row{lane}, i64 %i")
        lines.append(f"%part{lane} = load {half}, ptr %from{lane}, align 1")
    lines.append(f"%to = getelementptr <{width} x {kind}>, ptr %entries, i64 %i")
    rounds = side.bit_length() - 1
    for first in range(0, width, 2 * side):
        for k in range(side):
            halves = f"%part{first + k}", f"%part{first + side + k}"
            lines.append(f"%s0.{first + k} = {_shuffle(half, *halves, [*range(2 * side)])}")
        for turn in range(rounds):
            for k in range(side):
                pair = f"%s{turn}.{first + k // 2}", f"%s{turn}.{first + (k + side) // 2}"
                order = [
                    start + (k % 2 * side + j) // 2 + j % 2 * 2 * side
                    for start in (0, side)
                    for j in range(side)
                ]
                lines.append(f"%s{turn + 1}.{first + k} = {_shuffle(whole, *pair, order)}")
        for k in range(side):
            lines.append(f"%to{first + k} = getelementptr {kind}, ptr %to, i64 {k * width + first}")
            lines.append(f"store {whole} %s{rounds}.{first + k}, ptr %to{first + k}, align 16")
    return lines


def _filler(kind: str, width: int) -> str:
    """`fill(window, table, lanes, start, count)`. Idle lanes repeat the first lane's row.

    It saves the registers that it uses, so that a loop which may call it can keep its sums there.
    """
    side, starts, singles = 16 // SIZES[kind], [], []
    for lane in range(width):
        starts += [
            f"%busy{lane} = icmp sgt i64 %lanes, {lane}",
            f"%lane{lane} = select i1 %busy{lane}, i64 {lane}, i64 0",
            f"%at{lane} = getelementptr ptr, ptr %table, i64 %lane{lane}",
            f"%base{lane} = load ptr, ptr %at{lane}",
            f"%row{lane} = getelementptr {kind}, ptr %base{lane}, i64 %start",
        ]
        singles += [
            f"%source{lane} = getelementptr {kind}, ptr %row{lane}, i64 %j",
            f"%entry{lane} = load {kind}, ptr %source{lane}, align 1",
            f"%target{lane} = getelementptr [{width} x {kind}], ptr %entries, i64 %j, i64 {lane}",
            f"store {kind} %entry{lane}, ptr %target{lane}",
        ]
    signature = "ptr %window, ptr %table, i64 %lanes, i64 %start, i64 %count"
    return "\n".join(
        [
            f"define internal preserve_allcc void @lanes.fill.{kind}({signature}) noinline {{",
            "entry:",
            "store i64 %start, ptr %window",
            f"%entries = getelementptr i8, ptr %window, i64 {HEADER_BYTES}",
            *starts,
            f"%blocks = and i64 %count, -{side}",
            "br label %wide",
            "wide:",
            "%i = phi i64 [0, %entry], [%i.next, %block]",
            "%has.block = icmp slt i64 %i, %blocks",
            "br i1 %has.block, label %block, label %narrow",
            "block:",
            *_turned_block(kind, width, side),
            f"%i.next = add i64 %i, {side}",
            "br label %wide",
            "narrow:",
            "%j = phi i64 [%i, %wide], [%j.next, %single]",
            "%has.single = icmp slt i64 %j, %count",
            "br i1 %has.single, label %single, label %done",
            "single:",
            *singles,
            "%j.next = add i64 %j, 1",
            "br label %narrow",
            "done:",
            "ret void",
            "}",
        ]
    )


def reader(kind: str, width: int) -> str:
    """`read(window, span, table, lanes, length, i)`: entry i of each row. `span` is 2ⁿ."""
    vector = f"<{width} x {kind}>"
    signature = "ptr %window, i64 %span, ptr %table, i64 %lanes, i64 %length, i64 %i"
    return f"""{_filler(kind, width)}
define internal {vector} @lanes.read.{kind}({signature}) alwaysinline {{
entry:
%high = sub i64 0, %span
%start = and i64 %i, %high
%held = load i64, ptr %window
%hit = icmp eq i64 %held, %start
br i1 %hit, label %read, label %miss, !prof !{{!"branch_weights", i32 2000, i32 1}}
miss:
%left = sub i64 %length, %start
%ends = icmp slt i64 %left, %span
%count = select i1 %ends, i64 %left, i64 %span
call preserve_allcc void @lanes.fill.{kind}(ptr %window, ptr %table, i64 %lanes, i64 %start, i64 %count)
br label %read
read:
%entries = getelementptr i8, ptr %window, i64 {HEADER_BYTES}
%offset = sub i64 %i, %start
%at = getelementptr {vector}, ptr %entries, i64 %offset
%value = load {vector}, ptr %at, align 32
ret {vector} %value
}}"""
