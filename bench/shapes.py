"""C programs of awkward shapes, in any size: each is a way for a compiler to go quadratic."""


def _function(body, locals_=""):
    lines = "\n".join(body)
    return (
        "unsigned sink(unsigned);\nunsigned table[64];\n"
        f"unsigned f(unsigned x, unsigned y, unsigned *p, unsigned *q, int n) {{\n{locals_}\n{lines}\n"
        "return x + y;\n}\n"
    )


def branches(size):
    return _function(
        f"if ((x ^ y) & {1 << i % 31}) x += y * {i + 3}; else y ^= x >> {i % 7 + 1};" for i in range(size)
    )


def branches_with_memory(size):
    return _function(
        f"if (p[{i}] > x) {{ q[{i}] = y; x += sink(x); }} else y += q[{i // 2}];" for i in range(size)
    )


def early_returns(size):
    return _function(
        f"if (x == {7 * i}) return y + {i}; if (p[{i}] < y) return x; y += x;" for i in range(size)
    )


def switch_in_loop(size):
    cases = [
        f"case {i}: v{i % 16} += v{i * 7 % 16} * {i} + q[{i % 50}]; x ^= {i}; break;" for i in range(size)
    ]
    variables = "".join(f"unsigned v{i} = p[{i}];" for i in range(16))
    total = "".join(f"y += v{i};" for i in range(16))
    return _function(["for (int i = 0; i < n; i++) switch (p[i] + x) {", *cases, "}", total], variables)


def state_machine(size):
    cases = [
        f"case {i}: y += p[x & 63]; x = y & 1 ? {i * 7 % size} : {(i + 1) % size}; break;"
        for i in range(size)
    ]
    return _function(["while (n--) switch (x) {", *cases, "}"])


def loops(size):
    return _function(
        f"for (int i = 0; i < n; i++) {{ x += p[i] * {i + 2}; q[i] ^= x; }}" for i in range(size)
    )


def loops_that_vectorise(size):
    return _function(f"for (int i = 0; i < n; i++) q[i] += p[i] ^ {i};" for i in range(size))


def loops_in_a_loop(size):
    inner = [
        f"for (int i = 0; i < n; i++) {{ x += p[i] + y * {i}; table[{i % 64}] += x; }}" for i in range(size)
    ]
    return _function(["while (sink(x)) {", *inner, "}"])


def loops_that_return(size):
    return _function(f"for (int i = 0; i < n; i++) if (p[i] == {i}) return i;" for i in range(size))


def struct_copies(size):
    declared = "struct S { long a, b, c; }; struct S next(struct S);\n"
    copies = [f"t = s; t.b += {i}; s = t; if (t.a) s = next(t);" for i in range(size)]
    return declared + _function(copies, "struct S s = {x, y, 1}, t;")


def loads_and_stores(size):
    return _function(f"p[{i}] = q[{i}] + p[{i * 7 % size}] + x; x ^= table[{i % 64}];" for i in range(size))


def distinct_stores(size):
    stores = [f"p[{i}] = x + {i};" for i in range(size)]
    return _function([*stores, *[f"y = y * 3 + p[{i}];" for i in range(size)]])


def big_array(size):
    stores = [f"a[{i}] = a[{i // 2}] + x * {i};" for i in range(1, size)]
    return _function(["a[0] = y;", *stores, f"x = a[{size - 1}];"], f"unsigned a[{size}];")


def globals_(size):
    declared = "".join(f"unsigned g{i};" for i in range(size))
    updates = [f"g{i} += g{i * 7 % size} + x;" for i in range(size)]
    return declared + _function(["while (n--) {", *updates, "}"])


def live_values(size):
    """Every value is live across every branch."""
    definitions = [f"unsigned v{i} = sink({i});" for i in range(size)]
    uses = [f"if (p[{i}]) x += sink(v{i});" for i in range(size)]
    return _function([*definitions, *uses])


def gotos(size):
    return _function(
        f"l{i}: x += p[y & 7]; if (x & 64) goto l{max(0, i - 3)}; if (x == y) goto l{min(size - 1, i + 5)};"
        for i in range(size)
    )


def clean_up_ladder(size):
    tries = [f"if (sink(x + {i})) goto undo{i};" for i in range(size)]
    return _function([*tries, *[f"undo{i}: y += sink(y);" for i in reversed(range(size))]])


def expression(size):
    return _function(f"x = x * {2 * i + 3} + (y ^ x >> {i % 31}); y += x & {i};" for i in range(size))


def inlined_calls(size):
    helper = "static unsigned h(unsigned a, unsigned *p) { return a & 1 ? a * 3 + *p : a / 2; }\n"
    return helper + _function(f"x += h(x ^ y, p + {i});" for i in range(size))


def small_functions(size):
    return "".join(
        f"unsigned f{i}(unsigned x) {{ return x < {i} ? x * {i} : {f'f{i - 1}(x - 1)' if i else 1} + 2; }}\n"
        for i in range(size)
    )


SHAPES = {
    name.rstrip("_"): make for name, make in list(globals().items()) if callable(make) and name[0] != "_"
}
