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

LOOP_HINTS = '!9999 = distinct !{!9999, !{!"llvm.loop.disable_nonforced"}}'
"""It keeps the copying loops short, which makes them quicker to compile and no slower."""

_AS_WRITTEN = "!llvm.loop !9999"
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
    """Move entries %i to %i + side of a group's rows. Shuffles stay within halves of 128 bits."""
    half, whole, lines = f"<{side} x {kind}>", f"<{2 * side} x {kind}>", []
    for lane in range(2 * side):
        lines.append(f"%from{lane} = getelementptr {kind}, ptr %row{lane}, i64 %i")
        lines.append(f"%part{lane} = load {half}, ptr %from{lane}, align 1")
    for k in range(side):
        halves = f"%part{k}", f"%part{side + k}"
        lines.append(f"%s0.{k} = {_shuffle(half, *halves, [*range(2 * side)])}")
    for turn in range(rounds := side.bit_length() - 1):
        for k in range(side):
            pair = f"%s{turn}.{k // 2}", f"%s{turn}.{(k + side) // 2}"
            order = [
                start + (k % 2 * side + j) // 2 + j % 2 * 2 * side
                for start in (0, side)
                for j in range(side)
            ]
            lines.append(f"%s{turn + 1}.{k} = {_shuffle(whole, *pair, order)}")
    lines.append(f"%to = getelementptr [{width} x {kind}], ptr %entries, i64 %i, i64 %group")
    for k in range(side):
        lines.append(f"%to{k} = getelementptr {kind}, ptr %to, i64 {k * width}")
        lines.append(f"store {whole} %s{rounds}.{k}, ptr %to{k}, align 32")
    return lines


def _filling(kind: str, width: int) -> str:
    """Blocks that copy %count entries from %start, a group of lanes at a time.

    Idle lanes repeat the first lane's row. A call would cost the loop around it all its registers.
    """
    side, starts, singles = 16 // SIZES[kind], [], []
    for k in range(2 * side):
        starts += [
            f"%own{k} = add i64 %group, {k}",
            f"%busy{k} = icmp slt i64 %own{k}, %lanes",
            f"%lane{k} = select i1 %busy{k}, i64 %own{k}, i64 0",
            f"%at{k} = getelementptr ptr, ptr %table, i64 %lane{k}",
            f"%base{k} = load ptr, ptr %at{k}",
            f"%row{k} = getelementptr {kind}, ptr %base{k}, i64 %start",
        ]
        singles += [
            f"%source{k} = getelementptr {kind}, ptr %row{k}, i64 %j",
            f"%entry{k} = load {kind}, ptr %source{k}, align 1",
            f"%target{k} = getelementptr [{width} x {kind}], ptr %entries, i64 %j, i64 %own{k}",
            f"store {kind} %entry{k}, ptr %target{k}",
        ]
    return "\n".join(
        [
            "rows:",
            "%group = phi i64 [0, %miss], [%group.next, %next]",
            *starts,
            f"%blocks = and i64 %count, -{side}",
            "br label %wide",
            "wide:",
            "%i = phi i64 [0, %rows], [%i.next, %block]",
            "%has.block = icmp slt i64 %i, %blocks",
            "br i1 %has.block, label %block, label %narrow",
            "block:",
            *_turned_block(kind, width, side),
            f"%i.next = add i64 %i, {side}",
            f"br label %wide, {_AS_WRITTEN}",
            "narrow:",
            "%j = phi i64 [%i, %wide], [%j.next, %single]",
            "%has.single = icmp slt i64 %j, %count",
            "br i1 %has.single, label %single, label %next",
            "single:",
            *singles,
            "%j.next = add i64 %j, 1",
            f"br label %narrow, {_AS_WRITTEN}",
            "next:",
            f"%group.next = add i64 %group, {2 * side}",
            f"%has.group = icmp slt i64 %group.next, {width}",
            f"br i1 %has.group, label %rows, label %read, {_AS_WRITTEN}",
        ]
    )


def reader(kind: str, width: int) -> str:
    """`read(window, span, table, lanes, length, k)`: entry k of each row. `span` is 2ⁿ."""
    vector = f"<{width} x {kind}>"
    signature = "ptr %window, i64 %span, ptr %table, i64 %lanes, i64 %length, i64 %k"
    return f"""define internal {vector} @lanes.read.{kind}({signature}) alwaysinline {{
entry:
%entries = getelementptr i8, ptr %window, i64 {HEADER_BYTES}
%high = sub i64 0, %span
%start = and i64 %k, %high
%held = load i64, ptr %window
%hit = icmp eq i64 %held, %start
br i1 %hit, label %read, label %miss, !prof !{{!"branch_weights", i32 1000000, i32 1}}
miss:
store i64 %start, ptr %window
%left = sub i64 %length, %start
%ends = icmp slt i64 %left, %span
%count = select i1 %ends, i64 %left, i64 %span
br label %rows
{_filling(kind, width)}
read:
%offset = sub i64 %k, %start
%at = getelementptr {vector}, ptr %entries, i64 %offset
%value = load {vector}, ptr %at, align 32
ret {vector} %value
}}"""


def writer(kind: str, width: int) -> str:
    """`write(table, k, value, mask)`: set entry k of each row whose lane is on."""
    vector, word = f"<{width} x {kind}>", f"i{width}"
    signature = f"ptr %table, i64 %k, {vector} %value, <{width} x i1> %mask"
    each = [
        f"%at{k} = getelementptr ptr, ptr %table, i64 {k}\n%row{k} = load ptr, ptr %at{k}\n"
        f"%to{k} = getelementptr {kind}, ptr %row{k}, i64 %k\n"
        f"%own{k} = extractelement {vector} %value, i64 {k}\n"
        f"store {kind} %own{k}, ptr %to{k}, align 1\n"
        for k in range(width)
    ]
    return f"""define internal void @lanes.write.{kind}({signature}) alwaysinline {{
entry:
%bits = bitcast <{width} x i1> %mask to {word}
%full = icmp eq {word} %bits, -1
br i1 %full, label %whole, label %test, !prof !{{!"branch_weights", i32 1000000, i32 1}}
whole:
{"".join(each)}br label %done
test:
%left = phi {word} [%bits, %entry], [%rest, %some]
%ends = icmp eq {word} %left, 0
br i1 %ends, label %done, label %some
some:
%lane = call {word} @llvm.cttz.{word}({word} %left, i1 true)
%at = getelementptr ptr, ptr %table, {word} %lane
%row = load ptr, ptr %at
%to = getelementptr {kind}, ptr %row, i64 %k
%own = extractelement {vector} %value, {word} %lane
store {kind} %own, ptr %to, align 1
%less = sub {word} %left, 1
%rest = and {word} %left, %less
br label %test
done:
ret void
}}"""
