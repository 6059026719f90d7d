"""Run the PTX that NVVM emits on the host, by translating it to C for gcc.

Each instruction has the meaning that NVIDIA's "Parallel Thread Execution ISA" gives it, and any
that is not listed here raises. Only the assembler is then left out. It may fuse a `mul` and an
`add` that name no rounding, which are kept apart here.

Every name becomes a `u64`: a register holds bits, and a variable's name holds its address.
"""

import ctypes
import re
import subprocess
import tempfile
from pathlib import Path

_PRELUDE = """
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
typedef uint8_t u8, b8; typedef uint16_t u16, b16; typedef uint32_t u32, b32;
typedef uint64_t u64, b64; typedef unsigned __int128 u128;
typedef int8_t s8; typedef int16_t s16; typedef int32_t s32; typedef int64_t s64;
typedef __int128 s128; typedef float f32; typedef double f64; typedef _Bool pred;
#define as_f32(x) ((union { u32 bits; f32 real; }){.bits = (x)}).real
#define as_f64(x) ((union { u64 bits; f64 real; }){.bits = (x)}).real
#define from_f32(x) ((union { u32 bits; f32 real; }){.real = (x)}).bits
#define from_f64(x) ((union { u64 bits; f64 real; }){.real = (x)}).bits
#define low_bits(n) (((u128)1 << (n)) - 1)
static _Thread_local u64 r_tid_x, r_ctaid_x;
"""
_GRID = """
void run(u32 first_block, u32 blocks, u32 threads, u64 *words) {{
    for (r_ctaid_x = first_block; r_ctaid_x < first_block + blocks; r_ctaid_x++)
        for (r_tid_x = 0; r_tid_x < threads; r_tid_x++)
            {entry}({arguments});
}}
"""

_INTEGER, _FLOAT, _ANY = r"[bsu]\d+", r"f(?:32|64)", r"[bsu]\d+|f(?:32|64)|pred"
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_ROUNDINGS = {"rni": "nearbyint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}

# An opcode, the types that may end it, its result in C, and the types of that result and of its
# operands. T is the opcode's own type, which is the default, and W is one of twice the width.
_ARITHMETIC = [
    (r"mov|cvta(\.to)?\.(global|local|const)", _ANY, "{0}", ""),
    ("selp", _ANY, "{2} ? {0} : {1}", "T T T pred"),
    (r"add(\.rn)?", _ANY, "{0} + {1}", ""),
    (r"sub(\.rn)?", _ANY, "{0} - {1}", ""),
    (r"mul(\.rn|\.lo)?", _ANY, "{0} * {1}", ""),
    ("neg", _ANY, "-{0}", ""),
    (r"fma\.rn", _FLOAT, "fma{f}({0}, {1}, {2})", ""),
    (r"div\.rn", _FLOAT, "{0} / {1}", ""),
    (r"rcp\.rn", _FLOAT, "1 / {0}", ""),
    (r"sqrt\.rn", _FLOAT, "sqrt{f}({0})", ""),
    ("abs", _FLOAT, "fabs{f}({0})", ""),
    ("min", _FLOAT, "fmin{f}({0}, {1})", ""),
    ("max", _FLOAT, "fmax{f}({0}, {1})", ""),
    ("copysign", _FLOAT, "copysign{f}({1}, {0})", ""),
    (r"mad\.lo", _INTEGER, "{0} * {1} + {2}", ""),
    (r"mul\.hi", _INTEGER, "({W}){0} * {1} >> {bits}", ""),
    (r"mul\.wide", _INTEGER, "({W}){0} * {1}", "W T T"),
    (r"mad\.wide", _INTEGER, "({W}){0} * {1} + {2}", "W T T W"),
    ("div", _INTEGER, "{1} ? {0} / {1} : -1", ""),  # a GPU does not trap on zero
    ("rem", _INTEGER, "{1} ? {0} % {1} : -1", ""),
    ("abs", _INTEGER, "{0} < 0 ? -{0} : {0}", ""),
    ("min", _INTEGER, "{0} < {1} ? {0} : {1}", ""),
    ("max", _INTEGER, "{0} > {1} ? {0} : {1}", ""),
    ("and", _ANY, "{0} & {1}", ""),
    ("or", _ANY, "{0} | {1}", ""),
    ("xor", _ANY, "{0} ^ {1}", ""),
    ("not", "pred", "!{0}", ""),
    ("not", _INTEGER, "~{0}", ""),
    ("shl", _INTEGER, "({W}){0} << ({1} < {bits} ? {1} : {bits})", "T T u32"),
    ("shr", _INTEGER, "({W}){0} >> ({1} < {bits} ? {1} : {bits})", "T T u32"),
    (r"shf\.l\.wrap", "b32", "((u64){1} << 32 | {0}) << {2} % 32 >> 32", ""),
    (r"shf\.r\.wrap", "b32", "((u64){1} << 32 | {0}) >> {2} % 32", ""),
    ("bfe", r"u\d+", "{0} >> {1} & low_bits({2})", "T T u8 u8"),
    ("bfi", _INTEGER, "{1} ^ ({1} ^ {0} << {2}) & low_bits({3}) << {2}", "T T T u8 u8"),
    (r"setp\.nan", _FLOAT, "isunordered({0}, {1})", "pred T T"),
    (r"setp\.num", _FLOAT, "!isunordered({0}, {1})", "pred T T"),
]
for _relation, _sign in _RELATIONS.items():
    _opcode, _test = rf"setp\.{_relation}", f"{{0}} {_sign} {{1}}"
    _ARITHMETIC += [
        (_opcode, _INTEGER, _test, "pred T T"),
        (_opcode, _FLOAT, "!isunordered({0}, {1}) && " + _test, "pred T T"),
        (_opcode + "u", _FLOAT, "isunordered({0}, {1}) || " + _test, "pred T T"),
    ]


def _name(symbol):
    return symbol.replace("%", "r_").replace(".", "_")


def _read(operand, kind):
    bits = re.sub(r"^0[fd]", "0x", _name(operand))
    return f"as_{kind}({bits})" if kind[0] == "f" else f"(({kind}){bits})"


def _write(register, kind, value):
    convert = f"from_{kind}" if kind[0] == "f" else f"({kind})"
    return "" if register == "_" else f"{_name(register)} = {convert}({value});"


def _members(operand):
    return operand.strip("{}()").replace(",", " ").split()


def _memory(operand, kind):
    return f"(({kind} *)({_name(operand.strip('[]'))}))"


def _conversion(rounding, to, of, operand):
    value = _read(operand, of)
    if rounding in _ROUNDINGS:
        value = f"{_ROUNDINGS[rounding]}({value})"
    if of[0] != "f" or to[0] == "f":
        return value
    # Unlike C, a GPU saturates, and gives NaN a value too.
    bits = int(to[1:])
    low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1)) if to[0] == "s" else (0, 2**bits)
    undefined = 2 ** (bits - 1) if of == "f64" or bits == 64 else 0
    return (
        f"isnan({value}) ? {undefined}u : {value} <= {low}.0 ? {low % 2**bits}u"
        f" : {value} >= {high}.0 ? {high - 1}u : ({to}){value}"
    )


def _packing(kind, target, source):
    """A `mov` between a register and its two halves."""
    half = int(kind[1:]) // 2
    if target.startswith("{"):
        parts = enumerate(_members(target))
        return "".join(_write(r, f"b{half}", f"{_name(source)} >> {half * i}") for i, r in parts)
    low, high = (_read(part, f"b{half}") for part in _members(source))
    return _write(target, kind, f"(u64){high} << {half} | {low}")


def _arithmetic(opcode, operands):
    for pattern, kinds, template, signature in _ARITHMETIC:
        if match := re.fullmatch(rf"(?:{pattern})\.(?P<kind>{kinds})", opcode):
            kind = match["kind"]
            bits = 1 if kind == "pred" else int(kind[1:])
            own = {"T": kind, "W": f"{'s' if kind[0] == 's' else 'u'}{2 * bits}"}
            result, *types = (own.get(t, t) for t in signature.split() or "T" * len(operands))
            values = [_read(*pair) for pair in zip(operands[1:], types, strict=True)]
            value = template.format(*values, f="f" * (kind == "f32"), bits=bits, W=own["W"])
            return _write(operands[0], result, value)
    raise NotImplementedError(f"unknown PTX instruction {opcode}")


def _instruction(text):
    if guard := re.fullmatch(r"@(!?)(\S+) (.*)", text):
        return f"if ({guard[1]}{_name(guard[2])}) {{ {_instruction(guard[3])} }}"
    opcode, _, rest = text.partition(" ")
    operands = re.findall(r"\{.*?\}|\(.*?\)|[^,\s]+", rest)
    if opcode in ("ret", "trap"):
        return "return;" if opcode == "ret" else "abort();"
    if opcode in ("bra", "bra.uni"):
        return f"goto {operands[0]};"
    if opcode in ("call", "call.uni"):
        (function,) = (operand for operand in operands if operand[0] != "(")
        arguments = [
            name for operand in operands if operand[0] == "(" for name in _members(operand)
        ]
        return f"{function}({', '.join(arguments)});"
    spaces = r"(?:\.(?:param|local|const|global|global\.nc))?"
    if access := re.fullmatch(rf"(ld|st){spaces}(?:\.v[24])?\.({_ANY})", opcode):
        kind = access[2].replace("f", "b")
        if access[1] == "ld":
            memory = f"{{ {kind} *from = {_memory(operands[1], kind)};"
            loads = (_write(r, kind, f"from[{i}]") for i, r in enumerate(_members(operands[0])))
            return f"{memory} {' '.join(loads)} }}"
        memory, values = _memory(operands[0], kind), enumerate(_members(operands[1]))
        return " ".join(f"{memory}[{i}] = {_read(value, kind)};" for i, value in values)
    if cvt := re.fullmatch(rf"cvt(?:\.(rn|r[nzmp]i))?\.({_ANY})\.({_ANY})", opcode):
        return _write(operands[0], cvt[2], _conversion(*cvt.groups(), operands[1]))
    if opcode in ("mov.b32", "mov.b64") and "{" in rest:
        return _packing(opcode[4:], *operands)
    return _arithmetic(opcode, operands)


def _declaration(text):
    if text.startswith(".pragma"):
        return ""
    if registers := re.fullmatch(r"\.reg \.\w+ (.*)", text):
        names = _members(registers[1])
        if numbered := re.fullmatch(r"(.*)<(\d+)>", registers[1]):
            names = [f"{numbered[1]}{i}" for i in range(int(numbered[2]))]
        return f"u64 {', '.join(map(_name, names))};"
    variable = re.fullmatch(
        r"(?:\.visible |\.weak |\.common )?\.(?:param|local|const|global)(?: \.align \d+)?"
        r" \.(\w+) ([\w$]+)(?:\[(\d+)\])?(?: = \{?([-\d, ]*)\}?)?",
        text,
    )
    if not variable:
        raise NotImplementedError(f"unknown PTX directive {text}")
    kind, name, length, values = variable.groups()
    memory = f"_Alignas(16) {kind} {name}_memory[{length or 1}] = {{{values or 0}}};"
    return f"{memory} u64 {name} = (u64){name}_memory;"


_TOKEN = re.compile(
    r"\s*(?:(?P<brace>[{}])|(?P<label>[\w$]+):"
    r"|(?:\.visible |\.weak )?\.(?P<kind>entry|func) ?(?P<result>\(.*?\))? ?"
    r"(?P<function>[\w$]+) ?(?P<parameters>\(.*?\))? ?(?P<end>;?)"
    r"|(?P<statement>[^;]+);)"
)


def translate(ptx):
    """C source with a function `run`, which runs each thread of a grid in turn."""
    text = " ".join(re.sub(r"//.*|\.(version|target|address_size) .*", "", ptx).split())
    lines, grid = [_PRELUDE], ""
    for token in _TOKEN.finditer(text):
        if function := token["function"]:
            declared = (token["result"] or "") + (token["parameters"] or "")
            names = re.findall(r"([\w$]+)(?:\[\d+\])? ?[,)]", declared)
            parameters = ", ".join(f"u64 {name}" for name in names)
            lines.append(f"static void {function}({parameters}){token['end']}")
            if token["kind"] == "entry":
                arguments = ", ".join(f"(u64)&words[{i}]" for i in range(len(names)))
                grid = _GRID.format(entry=function, arguments=arguments)
        elif statement := token["statement"]:
            lines.append((_declaration if statement[0] == "." else _instruction)(statement))
        else:
            lines.append(token["brace"] or f"{token['label']}:;")
    return "\n".join([*lines, grid])


def build_library(source):
    """Compile and load C, whose arithmetic wraps and rounds just as it is written."""
    flags = ["-w", "-shared", "-fPIC", "-fwrapv", "-ffp-contract=off", "-fno-strict-aliasing"]
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "library.so"))
        command = ["gcc", *flags, "-x", "c", "-", "-o", path, "-lm"]
        subprocess.run(command, input=source, text=True, check=True)
        return ctypes.CDLL(path)


def load_ptx(ptx):
    """A callable (blocks, threads, words) for the one kernel of some PTX."""
    run = build_library(translate(ptx)).run

    def launch(blocks, threads, words, first_block=0):
        run(first_block, blocks, threads, (ctypes.c_uint64 * len(words))(*words))

    return launch
