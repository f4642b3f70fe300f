"""A marked function runs compiled wherever it is sent."""

import pytest
from support.scripts import run_script

FUNCTIONS = """
import ophid

def square(n):
    return n * n

@ophid.jit
def hot(n, scale=2):
    "Adds."
    return scale * sum_of_squares(n)

@ophid.jit
def sum_of_squares(n):
    total = 0
    for i in range(n):
        total += square(i)
    return total

def task(n):
    return sum_of_squares(n), ophid.explain(sum_of_squares).compiles > 0

def expected(n):
    return (n - 1) * n * (2 * n - 1) // 6, True
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_multiprocessing(tmp_path, method):
    source = f"""{FUNCTIONS}
import multiprocessing
if __name__ == "__main__":
    with multiprocessing.get_context({method!r}).Pool(1) as pool:
        print(pool.map(task, [5000, 6000]) == [expected(5000), expected(6000)], pool.apply(hot, [3]))
    print(ophid.explain(sum_of_squares).compiles)
"""
    assert run_script(tmp_path, source) == "True 10\n0\n"


def test_threads_that_start_cold_together(tmp_path):
    source = f"""{FUNCTIONS}
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(4) as pool:
    totals = list(pool.map(sum_of_squares, [200_000] * 8))
print(totals == [expected(200_000)[0]] * 8, task(9000) == expected(9000))
"""
    assert run_script(tmp_path, source) == "True True\n"


def test_cloudpickle_sends_the_mark_with_the_function(tmp_path):
    sender = f"""{FUNCTIONS}
import cloudpickle, functools

@ophid.jit
class Counter:
    def up_to(self, n):
        self.count = 0
        while self.count < n:
            self.count += 1
        return self.count

def adder(k):
    return ophid.jit(lambda n: n + k, threshold=3)

hot.colour = "green"
before = cloudpickle.dumps((hot, sum_of_squares, Counter(), adder(4)))
assert before == cloudpickle.dumps((hot, sum_of_squares, Counter(), adder(4)))
assert task(5000) == expected(5000) and Counter().up_to(5000) and all(hot(2) for _ in range(2000))
after = cloudpickle.dumps((hot, sum_of_squares, Counter(), adder(4)))
open("before", "wb").write(before), open("after", "wb").write(after)
"""
    receiver = """
import inspect, ophid, os, pickle
hot, sum_of_squares, counter, add = pickle.load(open(os.environ["SENT"], "rb"))
print(hot.colour, hot.__doc__, inspect.signature(hot), end=" ")
print(hot(5000), counter.up_to(5000), sum(map(add, range(9))))
print([ophid.explain(each).compiles > 0 for each in (sum_of_squares, counter.up_to, add)])
"""
    run_script(tmp_path, sender)
    results = "green Adds. (n, scale=2) 83308335000 5000 72\n"
    for name in "before", "after":
        assert run_script(tmp_path, receiver, SENT=name) == f"{results}[True, True, True]\n"
        assert run_script(tmp_path, receiver, SENT=name, OPHID_JIT="0") == f"{results}[False, False, False]\n"


def test_a_script_can_send_its_functions_where_there_is_no_ophid(tmp_path):
    sender = "import cloudpickle\ndef f(n): return n + 1\nopen('sent', 'wb').write(cloudpickle.dumps(f))"
    receiver = """
import pickle, sys
sys.modules["ophid"] = None
print(sum(map(pickle.load(open("sent", "rb")), range(100_000))))
"""
    run_script(tmp_path, sender, "-m", "ophid", "run")
    assert run_script(tmp_path, receiver) == "5000050000\n"


def test_a_dask_cluster(tmp_path):
    source = f"""{FUNCTIONS}
from distributed import Client, LocalCluster
if __name__ == "__main__":
    options = dict(n_workers=2, threads_per_worker=1, host="127.0.0.1", local_directory=".")
    with LocalCluster(dashboard_address="127.0.0.1:0", **options) as cluster, Client(cluster) as client:
        for sizes in [5000, 5001, 5002], [6000, 6001]:
            print(client.gather(client.map(task, sizes)) == list(map(expected, sizes)))
            task(5000)  # The second time it is sent compiled.
        print(client.submit(hot, 3, scale=3).result())
"""
    assert run_script(tmp_path, source) == "True\nTrue\n15\n"


def test_a_cold_function_whose_code_was_edited(tmp_path):
    source = """
import cloudpickle, ophid, pickle

@ophid.jit
def f(n):
    return (lambda: n)() + 500

g = type(f)(f.__code__.replace(co_consts=tuple(1 if c == 500 else c for c in f.__code__.co_consts)), {})
for each in f, g:
    arrived = pickle.loads(cloudpickle.dumps(each))
    print({arrived(n) - n for n in range(3000)}, ophid.explain(arrived).compiles)
"""
    assert run_script(tmp_path, source) == "{500} 1\n{1} 0\n"
