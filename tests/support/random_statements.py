"""The straight-line statements of random programs. Each is defined whatever its operands hold.

A statement takes the `Body` that it adds to, and its own source of random numbers. Which NaN an operation
gives is left open, so a float is `tamed` before anything can see its bits.
"""

import struct

INTS = ("i8", "i16", "i32", "i64")
FLOATS = ("float", "double")
NUMBERS = INTS + FLOATS
BUFFER = 64  # Every pointer variable points to this many set bytes, aligned to 8.
RECORD = "{ i32, i8, double, [3 x i16], { i64, float } }"
FIELDS = [("0", "i32"), ("1", "i8"), ("2", "double"), ("4, i32 0", "i64"), ("4, i32 1", "float")]
FIELDS += [(f"3, i32 {index}", "i16") for index in range(3)]
TAGS = {"i32": "!3", "i64": "!4"}  # For `@typed.TYPE`, which is only ever accessed as that type.

_INT_TESTS = "eq ne slt sle sgt sge ult ule ugt uge".split()
_FLOAT_TESTS = "oeq one olt ole ogt oge ord uno ueq une ult ule ugt uge".split()
_SPECIAL_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 2.0**31, 2.0**63, 1e-40, float("inf"), float("nan")]


def bits_of(type_):
    return {"float": 32, "double": 64}.get(type_) or int(type_[1:])


def suffix(type_):
    return f"f{bits_of(type_)}" if type_ in FLOATS else type_


def float_text(number, type_):
    if type_ == "float":
        (number,) = struct.unpack("f", struct.pack("f", number))
    return "0x" + struct.pack(">d", number).hex().upper()


def constant(rng, type_):
    """Mostly those at which rules and encodings change."""
    if type_ in FLOATS:
        return float_text(rng.choice(_SPECIAL_FLOATS) if rng.random() < 0.4 else rng.uniform(-9, 9), type_)
    if type_ == "i1":
        return rng.choice(["true", "false"])
    if type_ == "ptr":
        return rng.choice(["@left", "@right", "getelementptr inbounds (i8, ptr @right, i64 64)"])
    bits = bits_of(type_)
    power = 1 << rng.choice([rng.randrange(bits), bits - 1, 7, 8, 12, 16, 31, 32])
    run = (power - 1) << rng.randrange(bits)
    small = rng.randint(-2, 12)
    number = rng.choice(
        [small, small, rng.randint(-300, 300), power, power - 1, -power, run, rng.getrandbits(bits)]
    )
    return str((number + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1))


def _int_type(rng):
    return rng.choice(["i8", "i16", "i32", "i32", "i32", "i64", "i64", "i64"])


def resize(body, rng, value, source, result):
    if source == result:
        return value
    op = "trunc" if bits_of(result) < bits_of(source) else rng.choice(["zext", "sext"])
    return body.emit(f"{op} {source} {value} to {result}")


def tamed(body, type_, value):
    if type_ not in FLOATS:
        return value
    is_nan = body.emit(f"fcmp uno {type_} {value}, 0.0")
    return body.emit(f"select i1 {is_nan}, {type_} 1.5, {type_} {value}")


def as_i64(body, rng, type_, value):
    if type_ == "ptr":
        return body.emit(f"load i64, ptr {value}, align 8")
    if type_ in FLOATS:
        value, type_ = (
            body.emit(f"bitcast {type_} {tamed(body, type_, value)} to i{bits_of(type_)}"),
            f"i{bits_of(type_)}",
        )
    return resize(body, rng, value, type_, "i64")


def condition(body, rng):
    kind = rng.random()
    if kind < 0.1:
        return body.operand(rng, "i1")
    if kind < 0.2:
        return body.emit(
            f"{rng.choice(['and', 'or', 'xor'])} i1 {condition(body, rng)}, {condition(body, rng)}"
        )
    if kind < 0.25:
        arms = rng.choice(["i1 true, i1 {}", "i1 {}, i1 false"]).format(condition(body, rng))
        return body.emit(f"select i1 {condition(body, rng)}, {arms}")
    if kind < 0.45:
        type_ = rng.choice(FLOATS)
        left, right = body.operand(rng, type_), body.operand(rng, type_, 0.3)
        return body.emit(f"fcmp {rng.choice(_FLOAT_TESTS)} {type_} {left}, {right}")
    type_ = _int_type(rng)
    left = expression(body, rng, type_, 1)
    if kind < 0.6:
        masked = body.emit(f"and {type_} {left}, {rng.choice([1, 2, 4, 64, constant(rng, type_)])}")
        return body.emit(f"icmp {rng.choice(['eq', 'ne'])} {type_} {masked}, 0")
    right = rng.choice([0, body.operand(rng, type_), body.operand(rng, type_, 0.7)])
    return body.emit(f"icmp {rng.choice(_INT_TESTS)} {type_} {left}, {right}")


def expression(body, rng, type_, depth):
    """A tree of integer operations, so that rules with several instructions get to match."""
    if depth == 0 or rng.random() < 0.25:
        return body.operand(rng, type_)
    if rng.random() < 0.2:
        source = rng.choice(["i1", *INTS])
        value = (
            condition(body, rng) if source == "i1" and depth > 1 else expression(body, rng, source, depth - 1)
        )
        return resize(body, rng, value, source, type_)
    left = expression(body, rng, type_, depth - 1)
    right = constant(rng, type_) if rng.random() < 0.45 else expression(body, rng, type_, depth - 1)
    return _binary(body, rng, type_, *((right, left) if rng.random() < 0.15 else (left, right)))


def _binary(body, rng, type_, left, right):
    op = rng.choice("add add sub sub mul and or xor shl lshr ashr".split())
    if op in ("shl", "lshr", "ashr"):
        bits = bits_of(type_)
        mask = (1 << bits.bit_length() - 1) - 1
        right = body.emit(f"and {type_} {right}, {mask}") if right[0] == "%" else rng.randrange(bits)
    return body.emit(f"{op} {type_} {left}, {right}")


def arithmetic(body, rng):
    type_ = "i1" if rng.random() < 0.05 else _int_type(rng)
    body.assign(rng, type_, expression(body, rng, type_, rng.randint(1, 3)))


def promised_arithmetic(body, rng):
    """Operands from a narrower type, so that the promises hold."""
    narrow, wide = rng.choice([("i8", "i32"), ("i16", "i64"), ("i8", "i64")])
    extend, promise = rng.choice([("sext", "nsw"), ("zext", "nuw"), ("zext", "nuw nsw")])
    value = body.emit(f"{extend} {narrow} {body.operand(rng, narrow)} to {wide}")
    for _ in range(rng.randint(1, 2)):
        op = rng.choice(["add", "mul", "shl"] + ["sub"] * (promise == "nsw"))
        other = rng.randrange(8)
        if op != "shl" and rng.random() < 0.5:
            other = body.emit(f"{extend} {narrow} {body.operand(rng, narrow)} to {wide}")
        value = body.emit(f"{op} {promise} {wide} {value}, {other}")
    if rng.random() < 0.3:
        factor = rng.choice([2, 3, 8, 12])
        value = body.emit(f"mul {promise} {wide} {value}, {factor}")
        value = body.emit(f"{'sdiv' if extend == 'sext' else 'udiv'} exact {wide} {value}, {factor}")
    if rng.random() < 0.4:
        other = rng.choice([rng.randint(-9, 300), body.operand(rng, wide)])
        body.assign(rng, "i1", body.emit(f"icmp {rng.choice(_INT_TESTS)} {wide} {value}, {other}"))
    else:
        body.assign(rng, wide, value)


def division(body, rng):
    type_, op = _int_type(rng), rng.choice(["sdiv", "srem", "udiv", "urem"])
    divisor = constant(rng, type_)
    if divisor in ("0", "-1") or rng.random() < 0.4:
        shrunk = body.emit(f"ashr {type_} {body.operand(rng, type_)}, {rng.randrange(bits_of(type_))}")
        is_bad = body.emit(f"icmp ult {type_} {body.emit(f'add {type_} {shrunk}, 1')}, 2")
        divisor = body.emit(f"select i1 {is_bad}, {type_} 7, {type_} {shrunk}")
    dividend = expression(body, rng, type_, 1)
    for each in rng.sample([op, op[0] + rng.choice(["div", "rem"])], rng.randint(1, 2)):
        body.assign(rng, type_, body.emit(f"{each} {type_} {dividend}, {divisor}"))


def algebra(body, rng):
    """Two terms that share operands, so that some can be factored."""
    type_ = _int_type(rng)
    x, y, z = [body.operand(rng, type_) for _ in range(3)]
    outer, inner = rng.choice(["or and", "xor and", "and or", "add mul", "sub add", "xor or"]).split()
    other = body.emit(f"xor {type_} {x}, -1") if rng.random() < 0.4 else x
    terms = [
        body.emit(f"{inner} {type_} {a}, {b}") for a, b in (rng.sample([x, y], 2), rng.sample([other, z], 2))
    ]
    body.assign(rng, type_, body.emit(f"{outer} {type_} {terms[0]}, {terms[1]}"))


def odd_width(body, rng):
    odd = rng.choice(["i3", "i13", "i24", "i33", "i40", "i56", "i72", "i128", "i128"])
    sources = [_int_type(rng), _int_type(rng)]
    left, right = [resize(body, rng, body.operand(rng, source), source, odd) for source in sources]
    value = _binary(body, rng, odd, body.emit(f"mul {odd} {left}, {right}"), rng.choice([left, right, "1"]))
    if rng.random() < 0.25:
        body.assign(rng, "i1", body.emit(f"icmp {rng.choice(_INT_TESTS)} {odd} {value}, {right}"))
        return
    count = rng.choice([bits_of(odd) // 2, rng.randrange(bits_of(odd))])
    value = body.emit(f"{rng.choice(['lshr', 'ashr'])} {odd} {value}, {count}")
    body.assign(rng, sources[0], resize(body, rng, value, odd, sources[0]))


def high_product(body, rng):
    extend = rng.choice(["zext", "sext"])
    left, right = [body.emit(f"{extend} i64 {body.operand(rng, 'i64', 0.2)} to i128") for _ in range(2)]
    product = body.emit(f"mul i128 {left}, {right}")
    for half in rng.sample([product, body.emit(f"lshr i128 {product}, 64")], rng.randint(1, 2)):
        body.assign(rng, "i64", body.emit(f"trunc i128 {half} to i64"))


def intrinsic(body, rng):
    type_ = _int_type(rng)
    a, b, c = [f"{type_} {body.operand(rng, type_, chance)}" for chance in (0.02, 0.3, 0.5)]
    choices = [(name, [a, b]) for name in "smin smax umin umax uadd.sat usub.sat sadd.sat ssub.sat".split()]
    choices += [(name, [a, "i1 false"]) for name in ("abs", "ctlz", "cttz")]
    choices += [(name, [a, second, c]) for name in ("fshl", "fshr") for second in (a, b)]
    choices += [("ctpop", [a]), ("ctpop" if type_ == "i8" else "bswap", [a])]
    name, args = rng.choice(choices)
    body.assign(rng, type_, body.intrinsic(type_, f"{name}.{type_}", args))


def checked(body, rng):
    """Returns the overflow flag, for the caller to use."""
    type_, name = _int_type(rng), rng.choice("su") + rng.choice(["add", "sub", "mul"])
    args = [f"{type_} {expression(body, rng, type_, 1)}", f"{type_} {body.operand(rng, type_, 0.4)}"]
    pair = f"{{ {type_}, i1 }}"
    both = body.intrinsic(pair, f"{name}.with.overflow.{type_}", args)
    if rng.random() < 0.9:
        body.assign(rng, type_, body.emit(f"extractvalue {pair} {both}, 0"))
    return body.emit(f"extractvalue {pair} {both}, 1")


def checked_arithmetic(body, rng):
    body.assign(rng, "i1", checked(body, rng))


def comparison(body, rng):
    body.assign(rng, "i1", condition(body, rng))


def selection(body, rng):
    test = condition(body, rng)
    for _ in range(rng.choice([1, 1, 2, 3])):  # One compare may feed several, with arithmetic in between.
        type_ = rng.choice(["i1", "ptr", *NUMBERS, "i32", "i64"])
        arms = [body.operand(rng, type_, 0.3) for _ in range(2)]
        value = body.emit(f"select i1 {test}, {type_} {arms[0]}, {type_} {arms[1]}")
        body.assign(rng, type_, body.emit(f"freeze {type_} {value}") if rng.random() < 0.1 else value)


def float_arithmetic(body, rng):
    type_, kind = rng.choice(FLOATS), rng.random()
    a, b = body.operand(rng, type_), body.operand(rng, type_, 0.3)
    if kind < 0.7:
        value = body.emit(f"{rng.choice(['fadd', 'fsub', 'fmul', 'fdiv'])} {type_} {a}, {b}")
    elif kind < 0.77:
        value = body.emit(f"fneg {type_} {a}")
    elif kind < 0.9:
        name = rng.choice(["fabs", "fabs", "sqrt", "sqrt", "floor", "ceil", "trunc"])
        value = body.intrinsic(type_, f"{name}.{suffix(type_)}", [f"{type_} {a}"])
    elif kind < 0.94:
        value = body.intrinsic(
            type_, f"copysign.{suffix(type_)}", [f"{type_} {a}", f"{type_} {tamed(body, type_, b)}"]
        )
    else:  # The product is exact, so fusing changes nothing.
        small = [body.emit(f"sitofp i8 {body.operand(rng, 'i8')} to {type_}") for _ in range(2)]
        value = body.intrinsic(type_, f"fmuladd.{suffix(type_)}", [f"{type_} {each}" for each in [*small, a]])
    body.assign(rng, type_, value)


def to_float(body, rng):
    source, type_ = rng.choice(["i1", *NUMBERS]), rng.choice(FLOATS)
    if source == type_:
        source, op = f"i{bits_of(type_)}", "bitcast"
    elif source in FLOATS:
        op = "fpext" if source == "float" else "fptrunc"
    else:
        op = rng.choice(["sitofp", "uitofp"])
    body.assign(rng, type_, body.emit(f"{op} {source} {body.operand(rng, source)} to {type_}"))


def from_float(body, rng):
    source, type_, signed = rng.choice(FLOATS), rng.choice(INTS), rng.random() < 0.5
    limit = 2.0 ** (bits_of(type_) - signed)
    value = body.emit(
        f"fmul {source} {body.operand(rng, source)}, {float_text(rng.choice([1, limit / 8]), source)}"
    )
    if not signed:
        value = body.intrinsic(source, f"fabs.{suffix(source)}", [f"{source} {value}"])
    size = body.intrinsic(source, f"fabs.{suffix(source)}", [f"{source} {value}"])
    fits = body.emit(f"fcmp olt {source} {size}, {float_text(limit, source)}")
    number = body.emit(
        f"{'fptosi' if signed else 'fptoui'} {source} {value} to {type_}"
    )  # Poison unless it fits.
    body.assign(rng, type_, body.emit(f"select i1 {fits}, {type_} {number}, {type_} 3"))


def permutation(body, rng):
    """No instruction at all: in a loop it makes phis that swap and rotate."""
    names = body.variables[rng.choice(["ptr", *NUMBERS, "i64", "double"])]
    names = rng.sample(names, rng.randint(1, len(names)))
    values = [body.values[name] for name in names]
    body.values.update(zip(names, values[1:] + values[:1], strict=True))


# Memory.


def _access(body, rng, type_, address, align, tag=""):
    volatile = "volatile " if rng.random() < 0.04 else ""
    if rng.random() < 0.5:
        body.assign(rng, type_, body.emit(f"load {volatile}{type_}, ptr {address}, align {align}{tag}"))
        return
    value = tamed(body, type_, body.operand(rng, type_, 0.2))
    if type_ in INTS and rng.random() < 0.3:
        old = body.emit(f"load {type_}, ptr {address}, align {align}{tag}")
        value = _binary(body, rng, type_, old, value)
    body.do(f"store {volatile}{type_} {value}, ptr {address}, align {align}{tag}")


def _element(body, rng, base, type_, count):
    """The address of one of `count` elements, which is a power of two."""
    if rng.random() < 0.5:
        return body.emit(f"getelementptr inbounds {type_}, ptr {base}, i64 {rng.randrange(count)}")
    index_type, bias = _int_type(rng), rng.choice([0, 0, count // 2])
    index = body.emit(f"and {index_type} {body.operand(rng, index_type)}, {count - 1}")
    if bias:
        base = body.emit(f"getelementptr inbounds {type_}, ptr {base}, i64 {bias}")
        index = body.emit(f"sub nsw {index_type} {index}, {bias}")
    return body.emit(f"getelementptr inbounds {type_}, ptr {base}, {index_type} {index}")


def buffer_access(body, rng):
    base = body.operand(rng, "ptr", 0.3)
    for _ in range(rng.randint(1, 3)):
        type_ = rng.choice(NUMBERS)
        size = bits_of(type_) // 8
        if rng.random() < 0.2:
            _access(body, rng, type_, _element(body, rng, base, "i8", BUFFER // 2), 1)
        else:
            _access(body, rng, type_, _element(body, rng, base, type_, BUFFER // size), size)


def byte_by_byte(body, rng):
    """Bytes go from a value or a buffer to a value or a buffer, mostly in order or in reverse."""
    type_ = rng.choice(INTS[1:])
    size = bits_of(type_) // 8
    count = rng.choice([size, size, rng.randint(2, size)])
    first = rng.randint(0, size - count)
    places = list(range(count))[:: rng.choice([1, -1])]
    if rng.random() < 0.2:
        places[0] = rng.randrange(size)
    source, target = [rng.choice([None, body.operand(rng, "ptr", 0.3)]) for _ in range(2)]
    word, result, join = body.operand(rng, type_), "0", rng.choice(["or", "or", "add", "xor"])
    for index, place in enumerate(places, first):
        if source:
            byte = body.emit(f"load i8, ptr {body.emit(f'getelementptr i8, ptr {source}, i64 {index}')}")
        else:
            shifted = body.emit(f"{rng.choice(['lshr', 'lshr', 'ashr'])} {type_} {word}, {8 * index}")
            byte = body.emit(f"trunc {type_} {shifted} to i8")
        if target:
            body.do(f"store i8 {byte}, ptr {body.emit(f'getelementptr i8, ptr {target}, i64 {place}')}")
        else:
            placed = body.emit(f"shl {type_} {body.emit(f'zext i8 {byte} to {type_}')}, {8 * place}")
            result = body.emit(f"{join} {type_} {result}, {placed}")
    if target:
        body.observe(rng, "ptr", target)
    else:
        body.observe(rng, type_, result)


def typed_access(body, rng):
    for type_ in rng.choices(list(TAGS), k=3):
        tag = f", !tbaa {TAGS[type_]}" if rng.random() < 0.8 else ""
        _access(body, rng, type_, _element(body, rng, f"@typed.{type_}", type_, 2), bits_of(type_) // 8, tag)


def table_lookup(body, rng):
    if rng.random() < 0.3:
        body.assign(
            rng, "ptr", body.emit(f"load ptr, ptr {_element(body, rng, '@pointers', 'ptr', 2)}, align 8")
        )
    else:
        type_ = rng.choice(NUMBERS)
        body.assign(
            rng, type_, body.emit(f"load {type_}, ptr {_element(body, rng, '@table', type_, 8)}, align 1")
        )


def slot_access(body, rng):
    """These slots never escape, so they can be split and promoted."""
    if rng.random() < 0.4:
        type_ = rng.choice(NUMBERS)
        _access(body, rng, type_, body.slot(f"cell.{type_}", type_, bits_of(type_) // 8), 1)
        return
    records = [body.slot(name, RECORD, 40) for name in rng.sample(["one", "other"], 2)]
    kind = rng.random()
    if kind < 0.15:
        body.block_operation("memcpy", records[0], f"ptr {records[1]}", rng.choice([40, 40, 16, 5]))
    elif kind < 0.2:
        body.do(f"store {RECORD} {body.emit(f'load {RECORD}, ptr {records[1]}')}, ptr {records[0]}")
        body.block_operation(
            "memcpy", records[0], f"ptr {records[1]}", 40
        )  # The store left the padding unset.
    elif kind < 0.3:  # As a union would, across the fields.
        address = body.emit(f"getelementptr inbounds i8, ptr {records[0]}, i64 {rng.randrange(0, 33, 2)}")
        _access(body, rng, rng.choice(NUMBERS), address, 2)
    else:
        path, type_ = rng.choice(FIELDS)
        address = body.emit(f"getelementptr inbounds {RECORD}, ptr {records[0]}, i32 0, i32 {path}")
        _access(body, rng, type_, address, bits_of(type_) // 8)


def block_operation(body, rng):
    size = rng.choice([0, 1, 2, 3, 4, 7, 8, 12, 16, 17, 24, 31, 32, 48])
    starts = [(body.operand(rng, "ptr", 0.3), rng.randint(0, BUFFER - size)) for _ in range(2)]
    to, source = [body.emit(f"getelementptr inbounds i8, ptr {base}, i64 {at}") for base, at in starts]
    if rng.random() < 0.2:
        size = body.emit(f"urem i64 {body.operand(rng, 'i64')}, {size + 1}")
    name = rng.choice(["memcpy", "memmove", "memset"])
    if name == "memcpy":
        between = body.slot("between", f"[{BUFFER} x i8]", BUFFER)
        body.block_operation(name, between, f"ptr {rng.choice([source, '@table'])}", size)
        source = between
    body.block_operation(
        name, to, f"i8 {body.operand(rng, 'i8', 0.6)}" if name == "memset" else f"ptr {source}", size
    )


def new_buffer(body, rng):
    size, align = rng.choice([BUFFER] * 6 + [5000, 70000]), rng.choice([8, 8, 8, 16, 16, 64])
    slot = body.slot(f"buffer.{size}.{align}", f"[{size} x i8]", size, align)
    address = body.emit(f"ptrtoint ptr {slot} to i64")
    body.observe(rng, "i64", body.emit(f"and i64 {address}, {align - 1}"))
    body.assign(rng, "ptr", body.emit(f"getelementptr inbounds i8, ptr {slot}, i64 {size - BUFFER}"))


def dynamic_stack(body, rng):
    mark = body.intrinsic("ptr", "stacksave.p0", [])
    size = body.emit(f"add i64 {body.emit(f'and i64 {body.operand(rng, INTS[3])}, 255')}, {BUFFER}")
    memory = body.emit(f"alloca i8, i64 {size}, align {rng.choice([8, 16, 32])}")
    body.block_operation("memset", memory, f"i8 {body.operand(rng, 'i8')}", size)
    for type_ in rng.choices(INTS, k=3):
        _access(body, rng, type_, _element(body, rng, memory, type_, 2), 1)
    body.intrinsic("void", "stackrestore.p0", [f"ptr {mark}"])


WEIGHTS = {
    arithmetic: 20,
    promised_arithmetic: 4,
    division: 5,
    algebra: 2,
    odd_width: 2,
    high_product: 1,
    intrinsic: 5,
    checked_arithmetic: 3,
    comparison: 3,
    selection: 6,
    float_arithmetic: 8,
    to_float: 4,
    from_float: 3,
    permutation: 6,
    buffer_access: 7,
    byte_by_byte: 3,
    typed_access: 2,
    table_lookup: 2,
    slot_access: 8,
    block_operation: 2,
    new_buffer: 1,
    dynamic_stack: 0.4,
}
