import random

import pytest

from benchmarks import synthetic
from spvguard.analysis.flow.control_flow import Graph
from spvguard.analysis.flow.dominance import Dominators
from spvguard.spirv.assembler import assemble
from spvguard.spirv.decoder import decode_words
from spvguard.spirv.enums import Op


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


@pytest.mark.parametrize("seed", range(3))
def test_merge_edges_do_not_change_where_a_value_is_available(seed):
    chance = random.Random(seed)
    module = decode_words(assemble(synthetic.nested_ifs(1), (1, 0)).words)
    for _ in range(40):
        nodes = range(chance.randint(2, 10))
        successors = [chance.choices(nodes, k=chance.choice([0, 1, 2, 2])) for _ in nodes]
        structural = [chance.choices(nodes, k=chance.randint(0, 1)) + own for own in successors]
        sources = [[source for source in nodes if node in successors[source]] for node in nodes]
        for home in nodes:
            for block in nodes:
                # A graph that has built its second tree takes no shortcut.
                graph = Graph(module.functions[0])
                graph.merges = {0: module.all(Op.SelectionMerge)[0]}
                graph.successors, graph.predecessors = successors, sources
                graph.structural_successors = structural
                is_cut_off = block not in reached(successors, without=home)
                assert graph.is_available(home, block) == is_cut_off
