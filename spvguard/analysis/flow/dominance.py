"""Depth-first search and dominators, on a graph whose nodes are numbered from 0."""

from __future__ import annotations

from typing import final


@final
class _Node:
    """What the search and the dominator algorithm know of one node.

    One object is faster than an item in each of a dozen lists, where an integer must be boxed.
    """

    __slots__ = (
        "ancestor", "best", "done", "end", "immediate", "is_open", "later_sources", "number",
        "parent", "rank", "semi", "start", "waiting",
    )  # fmt: skip

    def __init__(self, number: int) -> None:
        self.number = number
        #: Its position in the order of discovery, and its parent in the search tree.
        self.rank = -1
        self.parent: _Node | None = None
        self.is_open = False
        #: How many of its edges the search has followed.
        self.done = 0
        #: The least rank of a predecessor, and in the end the rank of its semidominator.
        self.semi = -1
        #: Its predecessors of a higher rank.
        self.later_sources: list[_Node] | None = None
        # Lengauer and Tarjan's forest, label and bucket. No `best` stands for the node itself.
        self.ancestor: _Node | None = None
        self.best: _Node | None = None
        self.waiting: list[_Node] | None = None
        self.immediate: _Node | None = None
        #: Its subtree in the dominator tree, as a range of numbers. Empty if it is unreachable.
        self.start = -1
        self.end = -1


@final
class Search:
    """A depth-first search, from one root after another."""

    def __init__(self, successors: list[list[int]]) -> None:
        self._successors = successors
        self.nodes = [_Node(number) for number in range(len(successors))]
        #: The nodes in the order of their discovery, and of their completion.
        self.preorder: list[_Node] = []
        self.postorder: list[int] = []
        #: The edges that close a cycle.
        self.back_edges: list[tuple[int, int]] = []

    def visit(self, root: int, for_dominators: bool = False) -> None:
        successors, nodes = self._successors, self.nodes
        node: _Node | None = nodes[root]
        if node is None or node.rank >= 0:
            return
        self._open(node, None)
        while node is not None:
            targets = successors[node.number]
            if node.done == len(targets):
                node.is_open = False
                self.postorder.append(node.number)
                node = node.parent
                continue
            target = nodes[targets[node.done]]
            node.done += 1
            if target.rank < 0:
                self._open(target, node)
                node = target
                continue
            if target.is_open:
                self.back_edges.append((node.number, target.number))
            if for_dominators:
                _add_source(target, node)

    def _open(self, node: _Node, parent: _Node | None) -> None:
        node.rank, node.parent, node.is_open = len(self.preorder), parent, True
        node.semi = parent.rank if parent else 0
        self.preorder.append(node)


def _add_source(node: _Node, source: _Node) -> None:
    if source.rank < node.semi:
        node.semi = source.rank
    elif source.rank > node.rank and node.parent is not None:
        if node.later_sources is None:
            node.later_sources = []
        node.later_sources.append(source)


@final
class Dominators:
    """The dominator tree of the nodes reachable from node 0, by the Lengauer-Tarjan algorithm."""

    def __init__(self, successors: list[list[int]]) -> None:
        self.search = Search(successors)
        self.search.visit(0, for_dominators=True)
        self._nodes = self.search.nodes
        #: The reachable nodes, in reverse postorder: each after its dominators.
        self.order = self.search.postorder[::-1]
        _find_immediate(self.search.preorder)
        _number_subtrees(self.search.preorder)
        #: Each node's immediate dominator; -1 for node 0 and for unreachable nodes.
        self.immediate = [node.immediate.number if node.immediate else -1 for node in self._nodes]

    def reaches(self, node: int) -> bool:
        return self._nodes[node].start >= 0

    def span(self, node: int) -> tuple[int, int]:
        """The preorder interval of a reachable node's subtree in the dominator tree."""
        return self._nodes[node].start, self._nodes[node].end

    def dominates(self, above: int, below: int) -> bool:
        """Whether `above` dominates `below`. False if `below` is unreachable."""
        top = self._nodes[above]
        return top.start <= self._nodes[below].start < top.end


def _find_immediate(preorder: list[_Node]) -> None:
    for node in reversed(preorder):
        parent = node.parent
        if parent is None:
            break
        if node.later_sources is not None:
            for source in node.later_sources:
                node.semi = min(node.semi, _lowest(source).semi)
            node.later_sources = None
        node.ancestor = parent
        semidominator = preorder[node.semi]
        if semidominator is parent:
            node.immediate = parent
        elif semidominator.waiting is None:
            semidominator.waiting = [node]
        else:
            semidominator.waiting.append(node)
        if parent.waiting is not None:
            for waiter in parent.waiting:
                lowest = _lowest(waiter)
                waiter.immediate = lowest if lowest.semi < waiter.semi else parent
            parent.waiting = None
    for node in preorder:
        if node.immediate is not None and node.immediate.rank != node.semi:
            node.immediate = node.immediate.immediate


def _lowest(node: _Node) -> _Node:
    """Lengauer-Tarjan's EVAL: the ancestor with the least semidominator. Compresses the path."""
    path: list[tuple[_Node, _Node]] = []
    step = node
    while step.ancestor is not None and step.ancestor.ancestor is not None:
        path.append((step, step.ancestor))
        step = step.ancestor
    for step, above in reversed(path):
        if (above.best or above).semi < (step.best or step).semi:
            step.best = above.best or above
        step.ancestor = above.ancestor
    return node.best or node


def _number_subtrees(preorder: list[_Node]) -> None:
    """First counts each node's descendants in `end`, and then hands out the ranges from the top."""
    for node in preorder:
        node.end = 0
    for node in reversed(preorder):
        if node.immediate is not None:
            # For now, the place of this subtree among those of its siblings.
            node.start = node.immediate.end + 1
            node.immediate.end += node.end + 1
    for node in preorder:
        node.start = node.start + node.immediate.start if node.immediate else 0
        node.end += node.start + 1
