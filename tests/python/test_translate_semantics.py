"""What the translator must get right beyond values: frames, lifetimes, and guesses that stop holding."""

import sys
import textwrap
import traceback

import pytest

import ophid


def run_both(source):
    """`scenario` must give the same with and without the JIT, which must have compiled something."""
    marked, results = [], []

    def jit(function):
        marked.append(ophid.jit(threshold=20)(function))
        return marked[-1]

    for decorator in (lambda function: function, jit):
        namespace = {"jit": decorator, "attempt": attempt, "Noisy": Noisy, "sys": sys, "__name__": "scenario"}
        exec(compile(textwrap.dedent(source), "<scenario>", "exec"), namespace)
        results.append(repr(namespace["scenario"]()))
    assert results[1] == results[0]
    reports = [ophid.explain(function) for function in marked]
    assert any(report.compiles for report in reports)
    return reports


def attempt(function, *args):
    try:
        return function(*args)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)[1:]
        return repr(error), [(frame.name, frame.lineno, frame.colno) for frame in frames]


class Noisy:
    def __init__(self, log, name):
        self.log, self.name = log, name

    def __del__(self):
        self.log.append(self.name)


@pytest.mark.parametrize(
    "statement",
    [
        "a, b = item",
        "a, *b = item",
        "[0, *item]",
        "max(*item)",
        "dict(a=1, **{k: 0 for k in item})",
        "{item, 1}",
        "'{}'.format(*item)",
        "f'{item:>4}'",
        "item[1]",
        "item.upper()",
        "del item.missing",
        "with item: pass",
        "for _ in item: pass",
    ],
)
def test_errors_of_generic_forms(statement):
    run_both(f"""
        class Anything(str):
            def __enter__(self): pass
            def __exit__(self, *details): pass
            def __delattr__(self, name): pass

        def broken():
            yield sys._getframe(1).f_code.co_name
            raise KeyError(sys._getframe(1).f_lineno)

        @jit
        def work(items):
            for item in items:
                {statement}
            return "done"

        def scenario():
            usual = [Anything("xy")] * 200
            return [attempt(work, usual + [odd]) for odd in (usual[0], usual[0], None, "a", [], broken())]
    """)


def test_objects_die_in_order():
    run_both("""
        def consume(thing, log):
            spare = Noisy(log, "spare")
            other = Noisy(log, "other")
            thing = None
            log.append("consumed")

        @jit
        def work(n):
            log = []
            for i in range(n):
                kept = Noisy(log, i)
                alias = kept
                kept = None
                log.append("aliased")
                pair = (Noisy(log, "first"), Noisy(log, "second"))
                del alias
                Noisy(log, "dropped")
                consume(pair, log)
                pair = i
                log.append("end")
            return log

        def scenario():
            return [work(60) for _ in range(4)]
    """)


def test_operands_die_in_order():
    run_both("""
        class Operand(Noisy):
            def __add__(self, other):
                return 0
            __lt__ = __contains__ = __add__
            def __setitem__(self, key, value):
                pass

        @jit
        def f(log):
            Operand(log, 1) + Operand(log, 2)
            Operand(log, 3) < Operand(log, 4)
            Operand(log, 5) in Operand(log, 6)
            Operand(log, 7) is Operand(log, 8)
            Operand(log, 9)[Operand(log, 10)] = Operand(log, 11)
            return log

        def scenario():
            return [f([]) for _ in range(60)]
    """)


@pytest.mark.parametrize("callee", ["lambda i: i + len(held.log)", "lambda i, held=held: i"])
def test_a_rebound_callee_lets_go_of_what_it_held(callee):
    run_both(f"""
        def make(held):
            return {callee}

        @jit
        def f(n):
            total = 0
            for i in range(n):
                total += g(i)
            return total

        def scenario():
            global g
            log = []
            g = make(Noisy(log, "held"))
            totals = [f(300), f(300)]
            g = None
            return totals, log
    """)


def test_inlined_frames_are_visible():
    run_both("""
        def look():
            frame, seen = sys._getframe(1), []
            for _ in range(2):
                seen.append((frame.f_code.co_name, frame.f_lineno, sorted(frame.f_locals.items())))
                frame = frame.f_back
            return seen

        def inner(x, y=2.5):
            z = x * y
            return look() if x % 50 == 0 else z

        @jit
        def work(n):
            for i in range(n):
                last = inner(i)
            return last

        def scenario():
            return [work(n) for n in (201, 201, 202, 251)]
    """)


@pytest.mark.parametrize(
    "change",
    [
        "callee.__defaults__ = (5,)",
        "callee.__defaults__ = (7, 8)",
        "callee.__defaults__ = None",
        "callee.__kwdefaults__['c'] = 0.5",
        "callee.__kwdefaults__ = None",
        "callee.__code__ = (lambda a, b, *, c: -a).__code__",
        "globals()['abs'] = lambda x: 1",
        "globals().update({f'name{k}': k for k in range(100)})",
        "space.step = 10",
        "del space.step",
        "space.__class__ = Strange",
    ],
)
def test_changes_in_mid_loop_are_seen(change):
    run_both(f"""
        space = type(sys)("space")
        space.step = 1

        class Strange(type(sys)):
            def __getattribute__(self, name): return 100

        def callee(a, b=2, *, c=3):
            return a * b + c

        def change():
            {change}

        @jit
        def work(n, event):
            total = 0
            for i in range(n):
                if i == 100:
                    event()
                total += abs(callee(i)) + space.step
            return total

        def scenario():
            return [attempt(work, 300, event) for event in (int, int, int, change, int, int)]
    """)


def test_new_globals_cause_no_recompilation():
    source = """
        STEP = 3

        @jit
        def work(n):
            total = 0
            for i in range(n):
                total += STEP
            return total

        def scenario():
            globals().update({{f"room{{k}}": k for k in range(50)}})
            for k in range(20):
                results = [work(100) for _ in range(100)]
                if k > 14 and {adds}:
                    globals()[f"name{{k}}"] = k
            return results
    """
    [steady], [growing] = run_both(source.format(adds=False)), run_both(source.format(adds=True))
    assert growing.compiles == steady.compiles


@pytest.mark.parametrize("inner", [1, 3, 100])
def test_entry_deep_in_a_nest(inner):
    [report] = run_both(f"""
        @jit
        def work(rows):
            total = 0
            for row in rows:
                k = 0
                while True:
                    for j in range({inner}):
                        total = total * 3 % 1000003 + row * j + k
                        if total % 97 == 0:
                            break
                    k += 1
                    if k == 4:
                        break
                total += 1
            return total, row, j, k

        def scenario():
            return work(list(range(60)))
    """)
    assert report.osr_entries >= 1


def test_merged_tuples_keep_their_identity():
    run_both("""
        def pick(i, kept):
            if i % 2:
                pair = (i, 1)
                kept.append(pair)
                return pair
            return (i, 2)

        @jit
        def work(n):
            kept, same = [None], 0
            for i in range(n):
                same += pick(i, kept) is kept[-1]
            return same

        def scenario():
            return [work(200) for _ in range(3)]
    """)


def test_direct_calls_whose_types_change():
    run_both("""
        @jit
        def descend(n, leaf):
            return leaf if n == 0 else descend(n - 1, leaf) + descend(0, leaf)

        def scenario():
            leaves = (1, 2**62, 2**63, 0.5, True, "a", None)
            return [[attempt(descend, 4, leaf) for _ in range(100)][-1] for leaf in leaves]
    """)


def test_unbound_names():
    run_both("""
        @jit
        def work(n, cut):
            def read():
                return shared
            shared = local = 0
            for i in range(n):
                local += read()
                if i == cut:
                    del local
                if i == -cut:
                    del shared
            return local

        def scenario():
            return [attempt(work, 200, cut) for cut in (999, 999, 150, 150, -150, -150, 199)]
    """)


def test_globals_that_come_and_go():
    run_both("""
        @jit
        def work(n):
            global transient
            total = 0
            for i in range(n):
                transient = i
                total += transient
                del transient
            return total, transient

        def scenario():
            return [attempt(work, 300) for _ in range(5)]
    """)


def test_a_site_with_several_callees():
    [report] = run_both("""
        def cube(x, power=3):
            return x ** power

        @jit
        def total(f, n):
            s = 0
            for i in range(n):
                s += f(i)
            return s

        def scenario():
            results = []
            for k in range(6):
                results += [total(cube, 300), total(lambda x: x * k, 300)]
            return results
    """)
    assert report.deopts < 200


def test_callees_that_keep_changing():
    run_both("""
        @jit
        def total(functions):
            s = 0
            for i in range(400):
                s += functions[i % len(functions)](i)
            return s

        def scenario():
            every = [lambda x: x, lambda x: -x, lambda x: x / 2, lambda x, y=1: y, abs, lambda: 0]
            return [attempt(total, every[:count]) for count in range(1, 7) for _ in range(3)]
    """)


def test_a_callee_that_rebinds_its_caller_s_global():
    run_both("""
        step = 1

        def descend(n):
            global step
            if n > 0:
                return descend(n - 1) + step
            step += 1
            return 0

        @jit
        def work(n):
            total = 0
            for i in range(n):
                total += step + descend(3) + step
            return total

        def scenario():
            return [work(200) for _ in range(3)]
    """)


def test_a_nan_keeps_its_identity_through_direct_calls():
    run_both("""
        def hand_back(x, n):
            return x if n == 0 else hand_back(x, n - 1)

        def put(items, x, n):
            return items.append(x) if n == 0 else put(items, x, n - 1)

        def fetch(items, n):
            return items[0] if n == 0 else fetch(items, n - 1)

        @jit
        def work(values):
            found = 0
            for x in values:
                items = [x]
                put(items, x, 2)
                items += [hand_back(x, 2), fetch(items, 2)]
                found += items.count(x)
            return found

        def scenario():
            return [work([0.5] * 300 + [float("nan")] * count) for count in (0, 0, 1, 100, 100)]
    """)


def test_tuples_that_direct_calls_return():
    run_both("""
        def euclid(a, b):
            if b == 0:
                return a, 1, 0
            if a == 77777:
                return 0.5, None, "odd"
            if a == 88888:
                return [1, 2, 3]
            if a == 99999:
                return 1, 2
            g, x, y = euclid(b, a % b)
            return g, y, x - a // b * y

        @jit
        def work(firsts):
            total = 0
            for a in firsts:
                g, x, y = euclid(a, 9973)
                total += g + x * y
            return total

        def scenario():
            usual = list(range(1, 200))
            return [attempt(work, usual + [a] * 40) for a in (1, 1, 99999, 88888, 77777, 2**70, 1.5)]
    """)


def test_a_function_with_too_many_locals_stays_with_cpython():
    names = [f"v{number}" for number in range(700)]
    body = "".join(f"        {name} = i\n" for name in names)
    namespace = {}
    exec(f"def work(n):\n    for i in range(n):\n{body}    return v699", namespace)
    work = ophid.jit(threshold=5)(namespace["work"])
    assert work(50) == 49
    assert "too large" in str(ophid.explain(work))
