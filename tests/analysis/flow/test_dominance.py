import random

import pytest

from spvguard.analysis.flow.dominance import Dominators


def reached(successors, without=None):
    found, pending = set(), [0]
    while pending:
        node = pending.pop()
        if node != without and node not in found:
            found.add(node)
            pending += successors[node]
    return found


@pytest.mark.parametrize("seed", range(5))
def test_a_node_dominates_what_is_cut_off_without_it(seed):
    chance = random.Random(seed)
    for _ in range(100):
        nodes = range(chance.randint(1, 16))
        successors = [chance.choices(nodes, k=chance.choice([0, 1, 2, 2, 3])) for _ in nodes]
        dominators = Dominators(successors)
        for node in nodes:
            cut_off = reached(successors) - reached(successors, without=node)
            assert {other for other in nodes if dominators.dominates(node, other)} == cut_off
