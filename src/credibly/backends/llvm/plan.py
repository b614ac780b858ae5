"""The order of work: as few loops as the dependencies allow."""

import heapq
from collections import defaultdict
from dataclasses import dataclass

from credibly.backends.llvm.nodes import Node, Role
from credibly.expr.primitives import ELEMENTWISE

# Streams that cost no more to repeat in a later loop than to read back.
_REPEATED = frozenset({"const", "fill", "take"})


@dataclass(frozen=True)
class Loop:
    """One pass over vectors of one size: the streams in order, then the sinks that they feed."""

    streams: list[Node]
    sinks: list[Node]


@dataclass(frozen=True)
class Plan:
    """Work in order. The streams in ``kept`` go to memory, since a later loop needs them."""

    work: list[Node | Loop]
    kept: set[Node]


def _size_classes(nodes: list[Node]) -> dict[Node, Node]:
    """For each node, one that stands for all that must have its size whatever the data."""
    parent = {node: node for node in nodes}

    def root(node: Node) -> Node:
        while parent[node] is not node:
            parent[node] = parent[parent[node]]
            node = parent[node]
        return node

    for node in nodes:
        if node.role is Role.SINK or node.op in ELEMENTWISE or node.op == "cumsum":
            for arg in node.args:
                if not arg.is_scalar:
                    parent[root(node)] = root(arg)
    return {node: root(node) for node in nodes}


def _loops_waiting(nodes: list[Node]) -> dict[Node, int]:
    """For each node, the longest chain of loops that cannot start without it."""
    waiting = dict.fromkeys(nodes, 0)
    for node in reversed(nodes):
        for arg in node.args:
            waiting[arg] = max(waiting[arg], waiting[node] + (node.role is Role.SINK))
    return waiting


class _Planner:
    """List scheduling: the most urgent sink starts a loop, and all others that can join it do."""

    def __init__(self, nodes: list[Node]) -> None:
        self.plan = Plan([], set())
        self._nodes = nodes
        self._position = {node: i for i, node in enumerate(nodes)}
        self._missing = {node: len(node.args) for node in nodes}
        self._users: dict[Node, list[Node]] = defaultdict(list)
        for node in nodes:
            for arg in node.args:
                self._users[arg].append(node)
        self._ready = [i for i, node in enumerate(nodes) if not node.args]
        self._computed: set[Node] = set()

    def run(self) -> Plan:
        size_class, waiting = _size_classes(self._nodes), _loops_waiting(self._nodes)
        sinks: dict[Node, list[Node]] = defaultdict(list)
        urgency: dict[Node, int] = defaultdict(int)
        while self._ready or sinks:
            if not self._ready:
                chosen = max(sinks, key=urgency.__getitem__)
                del urgency[chosen]
                self._loop(sinks.pop(chosen))
                continue
            node = self._nodes[heapq.heappop(self._ready)]
            if node.role is Role.SINK:
                sinks[size_class[node]].append(node)
                urgency[size_class[node]] = max(urgency[size_class[node]], waiting[node])
                continue
            if node.role is not Role.STREAM:
                self.plan.work.append(node)
            self._release(node)
        return self.plan

    def _release(self, node: Node) -> None:
        for user in self._users[node]:
            self._missing[user] -= 1
            if not self._missing[user]:
                heapq.heappush(self._ready, self._position[user])

    def _loop(self, sinks: list[Node]) -> None:
        streams: set[Node] = set()
        stack = [sink.args[0] for sink in sinks]
        while stack:
            node = stack.pop()
            if node in self._computed:
                self.plan.kept.add(node)
            elif node.role is Role.STREAM and node not in streams:
                streams.add(node)
                stack += node.args
        self._computed.update(node for node in streams if node.op not in _REPEATED)
        self.plan.work.append(Loop(sorted(streams, key=self._position.__getitem__), sinks))
        for sink in sinks:
            self._release(sink)


def plan(nodes: list[Node]) -> Plan:
    return _Planner(nodes).run()
