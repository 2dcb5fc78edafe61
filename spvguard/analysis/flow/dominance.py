"""Depth-first search and dominators, on a graph whose nodes are numbered from 0."""

from __future__ import annotations


class Search:
    """A depth-first search, from one root after another."""

    def __init__(self, successors: list[list[int]]) -> None:
        self._successors = successors
        self._is_open = [False] * len(successors)
        #: The nodes in the order of their discovery, and of their completion.
        self.preorder: list[int] = []
        self.postorder: list[int] = []
        #: Each node's position in `preorder`, and its parent in the search tree; -1 if unvisited.
        self.rank = [-1] * len(successors)
        self.parent = [-1] * len(successors)
        #: The edges that close a cycle.
        self.back_edges: list[tuple[int, int]] = []

    def visit(self, root: int) -> None:
        successors, is_open = self._successors, self._is_open
        rank, preorder = self.rank, self.preorder
        if rank[root] >= 0:
            return
        rank[root], is_open[root] = len(preorder), True
        preorder.append(root)
        path = [(root, iter(successors[root]))]
        while path:
            node, remaining = path[-1]
            for target in remaining:
                if rank[target] < 0:
                    rank[target], is_open[target] = len(preorder), True
                    preorder.append(target)
                    self.parent[target] = node
                    path.append((target, iter(successors[target])))
                    break
                if is_open[target]:
                    self.back_edges.append((node, target))
            else:
                path.pop()
                is_open[node] = False
                self.postorder.append(node)


class Dominators:
    """The dominator tree of the nodes reachable from node 0, by the Lengauer-Tarjan algorithm."""

    def __init__(self, successors: list[list[int]]) -> None:
        self.search = Search(successors)
        self.search.visit(0)
        #: The reachable nodes, in reverse postorder: each after its dominators.
        self.order = self.search.postorder[::-1]
        #: Each node's immediate dominator; -1 for node 0 and for unreachable nodes.
        self.immediate = [-1] * len(successors)
        # A subtree is a range of numbers, which is empty for an unreachable node.
        self._start = [-1] * len(successors)
        self._end = [-1] * len(successors)
        self._number(_immediate_by_rank(successors, self.search))

    def _number(self, above: list[int]) -> None:
        order, start, end = self.search.preorder, self._start, self._end
        sizes = [1] * len(order)
        for rank in range(len(order) - 1, 0, -1):
            sizes[above[rank]] += sizes[rank]
        start[0], end[0] = 0, len(order)
        free = [1] * len(order)
        for rank in range(1, len(order)):
            node, parent = order[rank], above[rank]
            self.immediate[node] = order[parent]
            start[node] = free[parent]
            end[node] = free[parent] = start[node] + sizes[rank]
            free[rank] = start[node] + 1

    def reaches(self, node: int) -> bool:
        return self._start[node] >= 0

    def span(self, node: int) -> tuple[int, int]:
        """The preorder interval of a reachable node's subtree in the dominator tree."""
        return self._start[node], self._end[node]

    def dominates(self, above: int, below: int) -> bool:
        """Whether `above` dominates `below`. False if `below` is unreachable."""
        return self._start[above] <= self._start[below] < self._end[above]


def _immediate_by_rank(successors: list[list[int]], search: Search) -> list[int]:
    """The immediate dominators, with nodes identified by their preorder numbers."""
    order, rank = search.preorder, search.rank
    sources: list[list[int]] = [[] for _ in order]
    for source, node in enumerate(order):
        for target in successors[node]:
            sources[rank[target]].append(source)
    semi = list(range(len(order)))
    best = list(semi)
    ancestor = [-1] * len(order)
    immediate = [0] * len(order)
    waiting: dict[int, list[int]] = {}
    for node in range(len(order) - 1, 0, -1):
        parent = least = rank[search.parent[order[node]]]
        for source in sources[node]:
            if source > node:
                source = semi[_lowest(source, ancestor, best, semi)]
            if source < least:
                least = source
        semi[node], ancestor[node] = least, parent
        if least == parent:
            immediate[node] = parent
        else:
            waiting.setdefault(least, []).append(node)
        for waiter in waiting.pop(parent, ()):
            lowest = _lowest(waiter, ancestor, best, semi)
            immediate[waiter] = lowest if semi[lowest] < semi[waiter] else parent
    for node in range(1, len(order)):
        if immediate[node] != semi[node]:
            immediate[node] = immediate[immediate[node]]
    return immediate


def _lowest(node: int, ancestor: list[int], best: list[int], semi: list[int]) -> int:
    """Lengauer-Tarjan's EVAL: the ancestor with the least semidominator. Compresses the path."""
    path = []
    step = node
    while ancestor[ancestor[step]] >= 0:
        path.append(step)
        step = ancestor[step]
    for step in reversed(path):
        above = ancestor[step]
        if semi[best[above]] < semi[best[step]]:
            best[step] = best[above]
        ancestor[step] = ancestor[above]
    return best[node]
