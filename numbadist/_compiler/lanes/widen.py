"""Rewrite a scalar function of LLVM IR so that it computes many elements at once.

This is whole-function vectorisation (Karrenberg and Hack, 2011). Each block has a mask of the lanes
that have reached it, and is skipped if there are none. A loop turns until its last lane has left.
Every lane goes through the operations that the scalar code would, so it gets the same bits.
Where no branch can part the lanes, the function keeps its own jumps and needs no masks.
"""

from __future__ import annotations

import re

from numbadist._compiler.lanes.flow import LOCAL, Block, Phi, Unsupported, parse
from numbadist._compiler.lanes.rows import (
    HEADER_BYTES,
    LINE_BYTES,
    LOOP_HINTS,
    SIZES,
    WINDOW_BYTES,
    Place,
    Rows,
    places_in,
    reader,
    writer,
)

_SUFFIXES = {"double": "f64", "float": "f32", "ptr": "p0"}
_TYPE, _VALUE = r"(double|float|ptr|i\d+)", r"(@\"[^\"]*\"|[%@]?[-+\w.$]+)"
_OPERAND = re.compile(rf"\b{_TYPE} {_VALUE}")
_PAIR = re.compile(rf"([a-z ]+) {_TYPE} {_VALUE}, {_VALUE}$")
_CAST = re.compile(rf"([a-z ]+) {_TYPE} {_VALUE} to {_TYPE}$")
_CALL = re.compile(rf"(?:tail )?call {_TYPE} @llvm\.([\w.]+)\.\w+\((.*)\)$")
_ATTRIBUTES = re.compile(r"noundef |nonnull |(?:range|nofpclass)\([^)]*\) |, align \d+")
_HINTS = "@llvm.assume", "@llvm.lifetime", "@llvm.experimental.noalias"
_ENDS_IN_A_CONSTANT = "abs", "ctlz", "cttz", "is.fpclass"


def widened(function: str, name: str, width: int, rows: tuple[Rows, ...] = ()) -> str:
    """From Numba's `f(result, exception, i, *rest)`, make `name(count, first, *rest)`.

    That runs f for each i from `first` that is below `count`, up to `width` of them, and returns
    how many. f may not raise or return a value. Its calls must be inlined, and its loops be in
    LCSSA form.
    """
    ((_, result), (_, _), (_, index), *rest), blocks = parse(function)
    arguments = {own: (rest[own.position][1], rest[own.position + 1][1]) for own in rows}
    places = places_in(blocks, index, {table: own for own, (table, _) in arguments.items()})
    varying = _dependents(blocks, [index])
    if diverges := any(block.condition in varying for block in blocks.values()):
        # Lanes enter a loop together and turn together, so its counter is the same for all.
        joins = [phi.name for block in blocks.values() if not block.is_header for phi in block.phis]
        varying = _dependents(blocks, [index, *joins])
    code = (_MaskedWriter if diverges else _Writer)(blocks, index, result, width, varying)
    code.write_function(arguments, places)
    signature = ", ".join(["i64 %count", "i64 %first", *map(" ".join, rest)])
    head = f'define i64 @"{name}"({signature}) {{'
    return "\n".join([head, *code.lines, "}", *sorted(code.declared)])


def _dependents(blocks: dict[str, Block], found: list[str]) -> set[str]:
    """These values, and all that are computed from them."""
    users: dict[str, list[str]] = {}
    for block in blocks.values():
        phis = [(phi.name, " ".join(phi.incoming.values())) for phi in block.phis]
        for name, text in phis + block.instructions:
            for operand in LOCAL.findall(text):
                users.setdefault(operand, []).append(name)
    for name in found:
        found += users.pop(name, ())
    return set(found)


class _Writer:
    """For lanes that all take one path. Values that are not `varying` stay scalar.

    Phis are variables in memory, which LLVM turns back into registers.
    """

    def __init__(
        self, blocks: dict[str, Block], index: str, result: str, width: int, varying: set[str]
    ) -> None:
        self.blocks, self.index, self.result, self.width = blocks, index, result, width
        self.varying, self.mask_type = varying, self.vector("i1")
        self.lines: list[str] = []
        self.declared: set[str] = set()
        self.consecutive: dict[str, str] = {}
        self.windows: dict[str, str] = {}
        counters = [phi.name for block in blocks.values() if block.is_header for phi in block.phis]
        self.changing = _dependents(blocks, counters) - varying

    def write_function(self, rows: dict[Rows, tuple[str, str]], places: dict[str, Place]) -> None:
        self.rows, self.places, self.label = rows, places, next(iter(self.blocks))
        texts = [text for block in self.blocks.values() for _, text in block.instructions]
        stored = {
            name for text in texts if text.startswith("store") for name in LOCAL.findall(text)
        }
        self.written = {places[pointer].rows for pointer in stored & places.keys()}
        self.begin()
        for label, block in self.blocks.items():
            self.write_block(label, block)
        self.lines += ["br label %done", "done:", f"ret i64 {self.busy}"]
        self.lines[:0] = self.windows.values()

    def vector(self, kind: str) -> str:
        return f"<{self.width} x {kind}>"

    def emit(self, instruction: str) -> str:
        name = f"%t{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def start(self, label: str) -> None:
        self.lines.append(f"{label[1:]}:")

    def here(self, value: str) -> str:
        return value

    def lanes(self, kind: str, value: str) -> str:
        if value in self.varying or value in ("undef", "poison"):
            return self.here(value)
        if not value.startswith("%"):
            return f"splat ({kind} {value})"
        vector = self.vector(kind)
        first = self.emit(f"insertelement {vector} poison, {kind} {self.here(value)}, i32 0")
        every = f"{self.vector('i32')} zeroinitializer"
        return self.emit(f"shufflevector {vector} {first}, {vector} poison, {every}")

    def typed(self, kind: str, value: str) -> str:
        return f"{self.vector(kind)} {self.lanes(kind, value)}"

    def choose(self, mask: str, kind: str, chosen: str, other: str) -> str:
        return self.emit(f"select {self.mask_type} {mask}, {kind} {chosen}, {kind} {other}")

    def any_of(self, mask: str) -> str:
        bits = self.emit(f"bitcast {self.mask_type} {mask} to i{self.width}")
        return self.emit(f"icmp ne i{self.width} {bits}, 0")

    def type_of(self, phi: Phi) -> str:
        return self.vector(phi.kind) if phi.name in self.varying else phi.kind

    def begin(self) -> None:
        """Find how many lanes are `busy`, and their `mask`."""
        for block in self.blocks.values():
            self.lines += [f"{phi.name}.at = alloca {self.type_of(phi)}" for phi in block.phis]
        offsets = ", ".join(f"i64 {lane}" for lane in range(self.width))
        self.lines.append(f"{self.index} = add {self.typed('i64', '%first')}, <{offsets}>")
        self.keep_lanes(self.emit("sub i64 %count, %first"), str(self.width))
        for rows in self.rows:
            if rows.shared:
                self.keep_lanes(self.busy, self.run_of(self.table_of(rows)))

    def keep_lanes(self, most: str, limit: str) -> None:
        is_less = self.emit(f"icmp slt i64 {most}, {limit}")
        self.busy = self.emit(f"select i1 {is_less}, i64 {most}, i64 {limit}")
        ones = self.emit(f"xor i64 {self.emit(f'shl i64 -1, {self.busy}')}, -1")
        bits = self.emit(f"trunc i64 {ones} to i{self.width}")
        self.mask = self.emit(f"bitcast i{self.width} {bits} to {self.mask_type}")

    def table_of(self, rows: Rows) -> str:
        table = self.emit(f"inttoptr i64 {self.rows[rows][0]} to ptr")
        return self.emit(f"getelementptr i64, ptr {table}, i64 %first")

    def run_of(self, table: str) -> str:
        """How many lanes, from the first, have the first one's row."""
        addresses, first = self.emit(self.move("i64", table)), self.emit(f"load i64, ptr {table}")
        others = self.emit(f"icmp ne {self.typed('i64', first)}, {addresses}")
        others = self.choose(self.mask, self.mask_type, others, "splat (i1 true)")
        word = f"i{self.width}"
        bits = self.emit(f"bitcast {self.mask_type} {others} to {word}")
        run = self.emit(self.call(word, "cttz", [word], [f"{word} {bits}", "i1 false"]))
        return self.emit(f"zext {word} {run} to i64")

    def write_block(self, label: str, block: Block) -> None:
        if label == self.label:
            self.lines.append(f"br label {label}")
        self.start(label)
        for phi in block.phis:
            self.lines.append(f"{phi.name} = load {self.type_of(phi)}, ptr {phi.name}.at")
        for name, text in block.instructions:
            self.write(name, text)
        for phi in [phi for target in block.successors for phi in self.blocks[target].phis]:
            value = phi.incoming[label]
            value = self.lanes(phi.kind, value) if phi.name in self.varying else value
            self.lines.append(f"store {self.type_of(phi)} {value}, ptr {phi.name}.at")
        targets = ", ".join(f"label {target}" for target in block.successors or ["%done"])
        choice = f"i1 {block.condition}, " if len(block.successors) > 1 else ""
        self.lines.append(f"br {choice}{targets}")

    def write(self, name: str, text: str) -> str:
        """Write one instruction, and return the type of its result."""
        text, operands = _ATTRIBUTES.sub("", text), set(LOCAL.findall(text))
        if self.result in operands or any(hint in text for hint in _HINTS):
            return ""
        kind = _result_type(text)
        if operands & self.varying:
            text, kind = self.in_lanes(name, text, kind), self.vector(kind)
        elif text.startswith("store"):
            raise Unsupported("the function may raise")
        else:
            text = LOCAL.sub(lambda match: self.here(match[0]), text)
        self.lines.append(f"{name} = {text}" if name else text)
        return kind

    def in_lanes(self, name: str, text: str, kind: str) -> str:
        opcode = text.split()[0]
        if pair := _PAIR.match(text):
            left, right = self.typed(pair[2], pair[3]), self.lanes(pair[2], pair[4])
            if opcode in ("sdiv", "udiv", "srem", "urem"):  # an idle lane must not trap
                right = self.choose(self.mask, self.vector(kind), right, f"splat ({kind} 1)")
            return f"{pair[1]} {left}, {right}"
        if cast := _CAST.match(text):
            return f"{cast[1]} {self.typed(cast[2], cast[3])} to {self.vector(kind)}"
        if call := _CALL.match(text):
            given = _OPERAND.findall(call[3])
            fixed = [" ".join(given.pop())] if call[2] in _ENDS_IN_A_CONSTANT else []
            arguments = [self.typed(*operand) for operand in given] + fixed
            return self.call(self.vector(kind), call[2], [self.mangled(given[0][0])], arguments)
        if opcode in ("load", "store"):
            return self.access(opcode == "store", kind, _OPERAND.findall(text))
        if step := re.match(rf"getelementptr [a-z ]*?(\w+), ptr (%v\d+), i64 {self.index}$", text):
            if step[2] not in self.varying:
                self.consecutive[name] = f"{step[1]} {step[2]}"
        elif opcode not in ("getelementptr", "select", "fneg", "freeze"):
            raise Unsupported(text)
        return _OPERAND.sub(lambda operand: self.typed(*operand.groups()), text)

    def mangled(self, kind: str) -> str:
        return f"v{self.width}{_SUFFIXES.get(kind, kind)}"

    def call(self, result: str, intrinsic: str, suffixes: list[str], arguments: list[str]) -> str:
        name = ".".join(["@llvm", intrinsic, *suffixes])
        kinds = [re.findall(r"<.*?>|\w+", argument)[0] for argument in arguments]
        self.declared.add(f"declare {result} {name}({', '.join(kinds)})")
        return f"call {result} {name}({', '.join(arguments)})"

    def access(self, stores: bool, kind: str, operands: list[tuple[str, str]]) -> str:
        pointer, vector = operands[-1][1], self.vector(kind)
        element, _, base = self.consecutive.get(pointer, "").partition(" ")
        if element == kind:
            place = self.emit(f"getelementptr {kind}, ptr {self.here(base)}, i64 %first")
            return self.move(kind, place, self.typed(*operands[0]) if stores else "")
        own = self.places.get(pointer)
        if stores:
            if own is None or not self.is_in_step(kind, own) or own.rows.shared:
                raise Unsupported("only element i, or one entry of each lane's row, may be written")
            return self.into_rows(kind, own, self.typed(*operands[0]))
        if own and self.is_in_step(kind, own) and self.repays_window(own):
            return self.through_window(kind, own)
        where = [self.typed("ptr", pointer), "i32 1", f"{self.mask_type} {self.mask}"]
        suffixes = [self.mangled(kind), self.mangled("ptr")]
        return self.call(vector, "masked.gather", suffixes, [*where, f"{vector} poison"])

    def move(self, kind: str, place: str, value: str = "") -> str:
        """Load neighbours, or store a value. Some processors are slow to do so under a mask."""
        vector, mask, word = self.vector(kind), f"{self.mask_type} %mask", f"i{self.width}"
        suffixes, where = [self.mangled(kind), "p0"], ["ptr %place", "i32 1", mask]
        if value:
            name, result, own = f"@lanes.store.{kind}", "void", f", {vector} %value"
            whole = f"store {vector} %value, ptr %place, align 1\nret void"
            some = self.call(result, "masked.store", suffixes, [f"{vector} %value", *where])
            some += "\nret void"
        else:
            name, result, own = f"@lanes.load.{kind}", vector, ""
            whole = f"%each = load {vector}, ptr %place, align 1\nret {vector} %each"
            some = self.call(result, "masked.load", suffixes, [*where, f"{vector} poison"])
            some = f"%few = {some}\nret {vector} %few"
        self.declared.add(
            f"define internal {result} {name}(ptr %place, {mask}{own}) alwaysinline {{\n"
            f"%bits = bitcast {mask} to {word}\n%full = icmp eq {word} %bits, -1\n"
            f"br i1 %full, label %whole, label %some\nwhole:\n{whole}\nsome:\n{some}\n}}"
        )
        arguments = filter(None, [f"ptr {place}", f"{self.mask_type} {self.mask}", value])
        return f"call {result} {name}({', '.join(arguments)})"

    def is_in_step(self, kind: str, place: Place) -> bool:
        """Whether all lanes point to the same entry of their rows."""
        is_entry = SIZES.get(kind) == place.rows.itemsize >= 4
        return is_entry and not any(value in self.varying for _, value in place.steps)

    def repays_window(self, place: Place) -> bool:
        """A loop must move the pointer, and nothing may write to the row."""
        moves = any(value in self.changing for _, value in place.steps)
        return moves and place.rows not in self.written

    def entry_at(self, place: Place) -> str:
        size, i = place.rows.itemsize, "0"
        for unit, value in place.steps:
            scale = f"mul i64 {self.here(value)}, {unit // size}"
            if unit < size:
                scale = f"sdiv exact i64 {self.here(value)}, {size // unit}"
            i = self.emit(f"add i64 {i}, {self.emit(scale)}")
        return i

    def into_rows(self, kind: str, place: Place, value: str) -> str:
        word = f"i{self.width}"
        self.declared |= {writer(kind, self.width), f"declare {word} @llvm.cttz.{word}({word}, i1)"}
        entry = f"ptr {self.table_of(place.rows)}, i64 {self.entry_at(place)}"
        return f"call void @lanes.write.{kind}({entry}, {value}, {self.mask_type} {self.mask})"

    def window(self, name: str, lane_bytes: int) -> str:
        """It starts empty, as no entry's position is -1."""
        space = f"{name} = alloca [{HEADER_BYTES + lane_bytes * self.width} x i8], align 64"
        self.windows[name] = f"{space}\nstore i64 -1, ptr {name}"
        return name

    def through_window(self, kind: str, place: Place) -> str:
        rows, size, i = place.rows, place.rows.itemsize, self.entry_at(place)
        length, most = self.rows[rows][1], WINDOW_BYTES // size
        fits = self.emit(f"icmp sle i64 {length}, {most}")
        whole = self.window(f"%window{rows.position}", WINDOW_BYTES)
        line = self.window(f"%line{len(self.lines)}", LINE_BYTES)
        window = self.emit(f"select i1 {fits}, ptr {whole}, ptr {line}")
        span = self.emit(f"select i1 {fits}, i64 {most}, i64 {LINE_BYTES // size}")
        self.declared |= {reader(kind, self.width), LOOP_HINTS}
        return (
            f"call {self.vector(kind)} @lanes.read.{kind}(ptr {window}, i64 {span}, "
            f"ptr {self.table_of(rows)}, i64 {self.busy}, i64 {length}, i64 {i})"
        )


class _MaskedWriter(_Writer):
    """For lanes that may part. Each block's mask is a variable in memory too."""

    def here(self, value: str) -> str:
        """A value of an earlier block, which may have been skipped, has come through a phi."""
        return value if self.homes.get(value, self.label) == self.label else f"{value}.out"

    def begin(self) -> None:
        blocks = self.blocks.items()
        self.homes = {name: at for at, block in blocks for name, _ in block.instructions}
        for label in self.blocks:
            self.lines.append(f"{label}.mask = alloca {self.mask_type}")
            self.lines.append(f"store {self.mask_type} zeroinitializer, ptr {label}.mask")
        super().begin()
        self.lines.append(f"store {self.mask_type} {self.mask}, ptr {self.label}.mask")

    def write_block(self, label: str, block: Block) -> None:
        self.lines.append(f"br label {label}")
        self.start(label)
        self.label, self.mask = label, self.emit(f"load {self.mask_type}, ptr {label}.mask")
        self.lines.append(f"store {self.mask_type} zeroinitializer, ptr {label}.mask")
        for phi in block.phis:
            self.lines.append(f"{phi.name} = load {self.type_of(phi)}, ptr {phi.name}.at")
            self.lines.append(f"store {self.type_of(phi)} poison, ptr {phi.name}.at")
        self.lines.append(f"br i1 {self.any_of(self.mask)}, label {label}.do, label {label}.end")
        self.start(f"{label}.do")
        results = {name: self.write(name, text) for name, text in block.instructions}
        self.pass_on(block)
        self.lines.append(f"br label {label}.end")
        self.start(f"{label}.end")
        for name, kind in results.items():
            if name:
                self.lines.append(
                    f"{name}.out = phi {kind} [{name}, {label}.do], [poison, {label}]"
                )
        if header := block.latch_of:
            again = self.any_of(self.emit(f"load {self.mask_type}, ptr {header}.mask"))
            self.lines.append(f"br i1 {again}, label {header}, label {label}.left")
            self.start(f"{label}.left")

    def pass_on(self, block: Block) -> None:
        """Hand each lane to its next block. Unlike `and`, a select stops an idle lane's poison."""
        condition, mask_type = self.lanes("i1", block.condition), self.mask_type
        for target, taken in zip(block.successors, ("true", "false"), strict=False):
            goes = self.emit(f"icmp eq {mask_type} {condition}, splat (i1 {taken})")
            edge = self.choose(self.mask, mask_type, goes, "zeroinitializer")
            waiting = self.emit(f"load {mask_type}, ptr {target}.mask")
            joined = self.emit(f"or {mask_type} {waiting}, {edge}")
            self.lines.append(f"store {mask_type} {joined}, ptr {target}.mask")
            for phi in self.blocks[target].phis:
                kind, value = self.type_of(phi), phi.incoming[self.label]
                if phi.name in self.varying:
                    kept = self.emit(f"load {kind}, ptr {phi.name}.at")
                    value = self.choose(edge, kind, self.lanes(phi.kind, value), kept)
                self.lines.append(f"store {kind} {self.here(value)}, ptr {phi.name}.at")


def _result_type(text: str) -> str:
    """For a store, the type of what is stored."""
    opcode, kinds = text.split()[0], re.findall(rf"(?<![\w.]){_TYPE}\b", text)
    is_foreign = "call " in text and "@llvm." not in text
    if opcode in ("alloca", "extractvalue", "insertvalue", "phi") or is_foreign or not kinds:
        raise Unsupported(text)
    if opcode in ("icmp", "fcmp", "getelementptr"):
        return "ptr" if opcode == "getelementptr" else "i1"
    return kinds[-1] if opcode == "select" or _CAST.match(text) else kinds[0]
