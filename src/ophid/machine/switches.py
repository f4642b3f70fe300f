"""A `switch` becomes a binary search over clusters of its cases. A dense cluster is a jump table.

switch %x [1: a, 2: b, 3: a, 4: c, 900: d]      =>      x < 900 ?  (x - 1 <=u 3 ? table[x - 1] : default)
                                                                :  (x == 900 ? d : default)
"""

from typing import Final, final

from ophid.ir.emitter import Emitter
from ophid.ir.function import Function
from ophid.ir.graph import Block, Edge, Value
from ophid.ir.ops import EQ, SEXT, SLT, SUB, SWITCH, ULE, UNREACHABLE, ZEXT
from ophid.ir.types import I32, I64, VOID
from ophid.machine.ops import JUMP_TABLE

MIN_TABLE: Final = 4  # Runs of cases.
MAX_SPARSENESS: Final = 8  # Entries of a table for each run.
MAX_IN_A_ROW: Final = 3  # Clusters that are tested one by one.


@final
class Cluster:
    """The values from `low` to `high`: a run that goes to one block, or a table with a block for each."""

    def __init__(self, low: int, high: int, targets: list[Block]) -> None:
        self.low = low
        self.high = high
        self.targets = targets


def lower_switches(fn: Function) -> None:
    """Blocks may become unreachable."""
    for block in fn.blocks.copy():
        if block.terminator.op is SWITCH:
            _lower(fn, block)


def _lower(fn: Function, block: Block) -> None:
    switch = block.terminator
    subject = switch.args[0]
    emitter = Emitter(fn, block)
    emitter.loc = switch.loc
    first = block.succs[0].target.first
    is_exhaustive = first is not None and first.op is UNREACHABLE
    landings: dict[tuple[int, ...], Block] = {}
    default = _landing(emitter, block.succs[0], landings)
    cases = {edge.case: _landing(emitter, edge, landings) for edge in block.succs[1:]}
    for edge in reversed(block.succs):
        edge.detach()
    block.set_succs([])
    switch.delete()

    emitter.enter(block)
    if subject.type.bits < 32 and subject.type.bits > 1 and min(cases, default=0) >= 0:
        subject = emitter.pure(ZEXT, I32, [subject])
    elif subject.type.bits < 32:
        subject = emitter.pure(SEXT, I32, [subject])
    clusters = _tables(_runs(cases, default), default)
    pending = [(block, 0, len(clusters))]
    while pending:
        at, start, end = pending.pop()
        emitter.enter(at)
        if end - start > MAX_IN_A_ROW:
            middle = (start + end) // 2
            below, above = fn.new_block(), fn.new_block()
            emitter.branch(
                emitter.binary(SLT, subject, fn.const(subject.type, clusters[middle].low)), below, above
            )
            pending += [(above, middle, end), (below, start, middle)]
            continue
        for index in range(start, end):
            _test(emitter, subject, clusters[index], is_exhaustive and index == end - 1)
        emitter.jump(default)


def _landing(emitter: Emitter, edge: Edge, landings: dict[tuple[int, ...], Block]) -> Block:
    """A block without phis that does what the edge did. Edges that agree share one."""
    inputs = edge.inputs()
    key = (edge.target.id, *[value.id for value in inputs])
    landing = landings.get(key)
    if landing is None:
        landing = landings[key] = emitter.fn.new_block()
        emitter.enter(landing)
        emitter.jump(edge.target)
        for index, phi in enumerate(edge.target.phis):
            phi.add_arg(inputs[index])
    return landing


def _runs(cases: dict[int, Block], default: Block) -> list[Cluster]:
    runs: list[Cluster] = []
    for case in sorted(cases):
        if runs and runs[-1].high == case - 1 and runs[-1].targets[0] is cases[case]:
            runs[-1].high = case
        elif cases[case] is not default:
            runs.append(Cluster(case, case, [cases[case]]))
    return runs


def _tables(runs: list[Cluster], default: Block) -> list[Cluster]:
    """Grow each table for as long as it stays dense, allowing a slow start."""
    clusters = []
    start = 0
    while start < len(runs):
        end, low = start + 1, runs[start].low
        while end < len(runs) and runs[end].high - low < MAX_SPARSENESS * max(end - start + 1, 2 * MIN_TABLE):
            end += 1
        if end - start < MIN_TABLE:
            clusters.append(runs[start])
            start += 1
            continue
        if 0 < low <= 2:  # A few more entries save the subtraction.
            low = 0
        targets = [default] * (runs[end - 1].high - low + 1)
        for run in runs[start:end]:
            for case in range(run.low, run.high + 1):
                targets[case - low] = run.targets[0]
        if low < runs[start].low and clusters and clusters[-1].high >= low:
            low, targets = runs[start].low, targets[runs[start].low :]
        clusters.append(Cluster(low, runs[end - 1].high, targets))
        start = end
    return clusters


def _test(emitter: Emitter, subject: Value, cluster: Cluster, is_certain: bool) -> None:
    """Leave for the cluster if the subject is in it, and otherwise carry on in a new block."""
    fn, type_ = emitter.fn, subject.type
    is_table = len(cluster.targets) > 1
    hit, miss = fn.new_block() if is_table else cluster.targets[0], fn.new_block()
    index = emitter.binary(SUB, subject, fn.const(type_, cluster.low))
    if is_certain:
        emitter.jump(hit)
    elif cluster.low == cluster.high:
        emitter.branch(emitter.binary(EQ, subject, fn.const(type_, cluster.low)), hit, miss)
    else:
        emitter.branch(emitter.binary(ULE, index, fn.const(type_, cluster.high - cluster.low)), hit, miss)
    if is_table:
        numbers: dict[int, int] = {}
        for target in cluster.targets:
            if target.id not in numbers:
                numbers[target.id] = len(hit.succs)
                hit.connect(target)
        emitter.block.succs[0].weight = len(hit.succs)
        emitter.enter(hit)
        index = index if type_ is I64 else emitter.pure(ZEXT, I64, [index])
        emitter.emit(JUMP_TABLE, VOID, [index], 0, [numbers[target.id] for target in cluster.targets])
    emitter.enter(miss)
