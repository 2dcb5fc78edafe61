"""Structured control flow: headers, back edges, and the ways into and out of constructs."""

from typing import Final

from spvguard.analysis.flow.constructs import (
    CASE,
    CONTINUE,
    SELECTION,
    SWITCH,
    Construct,
    Constructs,
)
from spvguard.analysis.flow.control_flow import Graph, graph_of, labels_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_function
from spvguard.engine.rule import SPIRV_SPEC, Rule, Topic
from spvguard.engine.wording import defined_here
from spvguard.spirv.enums import Capability, Op
from spvguard.spirv.module import Function

_STRUCTURED: Final = Topic(
    "structured control flow",
    why="A GPU runs invocations in lockstep, and relies on structured control flow to reconverge "
    "them.",
    link=f"{SPIRV_SPEC}#StructuredControlFlow",
)

SHARED_MERGE: Final = _STRUCTURED.rule(
    "structured-shared-merge", "A block can be the merge block of only one header."
)
BACK_EDGE: Final = _STRUCTURED.rule(
    "structured-back-edge",
    "A back edge must target a loop header. Each loop must have exactly one back edge, which comes "
    "from its continue construct.",
)
MISSING_MERGE: Final = _STRUCTURED.rule(
    "structured-missing-merge",
    "OpSwitch needs an OpSelectionMerge. So does OpBranchConditional, unless one of its targets is "
    "an exit such as a break or continue.",
)
ENTRY: Final = _STRUCTURED.rule(
    "structured-entry",
    "A construct can be entered only through its header. The header must dominate the merge block, "
    "the continue target and every case.",
)
EXIT: Final = _STRUCTURED.rule(
    "structured-exit",
    "A branch can leave a construct only for that construct's merge block, the merge block or "
    "continue target of the innermost loop, or the merge block of the innermost switch within that "
    "loop.",
)
CONTINUE_EXIT: Final = _STRUCTURED.rule(
    "structured-continue-exit",
    "The back-edge block of a loop must post-dominate its continue target: no path can leave the "
    "continue construct earlier.",
)
FALL_THROUGH: Final = _STRUCTURED.rule(
    "structured-fall-through",
    "A case can fall through to only one other case, which OpSwitch must list next. Two cases "
    "cannot fall through to the same case.",
)
DEPTH: Final = _STRUCTURED.rule(
    "structured-nesting-depth",
    "Selections, switches and loops must not nest deeper than the universal limit, which is 1023 "
    "by default.",
    fix="Move the inner part into a function that is not inlined, or turn a long chain of "
    "else-if into a switch.",
)


@checks_function
def structure(cx: Context, function: Function) -> None:
    graph = graph_of(cx.module, function) if len(function.blocks) > 1 else None
    if graph is None or graph.predecessors[0]:
        return
    # Each check assumes that the previous ones passed.
    if (
        _merges_are_distinct(cx, graph)
        and cx.module.has(Capability.Shader)
        and _back_edges_close_loops(cx, graph)
        and _headers_dominate(cx, graph)
        and _selections_are_declared(cx, graph)
    ):
        constructs = Constructs(graph)
        _nesting_depth(cx, graph, constructs)
        _branches(cx, graph, constructs)


def _report(cx: Context, rule: Rule, graph: Graph, block: int, message: str, *others: int) -> None:
    """Report the terminator of a block, and point at the starts of the blocks involved."""
    labels = [graph.blocks[number].label for number in dict.fromkeys([block, *others])]
    cx.report(rule, graph.terminators[block], message, related=defined_here(*labels))


def _merges_are_distinct(cx: Context, graph: Graph) -> bool:
    headers: dict[int, int] = {}
    for header, inst in graph.merges.items():
        first = headers.setdefault(graph.structural_successors[header][0], header)
        if first != header:
            message = f"{inst.refs[0]} is already the merge block of {graph.blocks[first]}"
            notes = [
                (graph.merges[first], "it is first named here"),
                (graph.blocks[header].function.inst, "in this function"),
            ]
            cx.report(SHARED_MERGE, inst, message, related=notes)
    return len(headers) == len(graph.merges)


def _back_edges_close_loops(cx: Context, graph: Graph) -> bool:
    known = len(cx.findings)
    blocks, dominators = graph.blocks, graph.structural_dominators
    latches: dict[int, list[int]] = {}
    for source, target in graph.back_edges():
        latches.setdefault(target, []).append(source)
        if not graph.is_loop_header(target):
            message = (
                f"{blocks[source]} has a back edge to {blocks[target]}, which is not a loop header "
                "(no OpLoopMerge)"
            )
            _report(cx, BACK_EDGE, graph, source, message, target)
    for header in graph.merges:
        if not (graph.is_loop_header(header) and dominators.reaches(header)):
            continue
        sources = latches.get(header, [])
        if len(sources) != 1:
            message = (
                f"the loop {blocks[header]} has {len(sources)} back edges, but must have exactly "
                "one"
            )
            _report(cx, BACK_EDGE, graph, header, message, *sources[:2])
        elif graph.structural_successors[header][1] == header and sources != [header]:
            message = (
                f"the loop {blocks[header]} is its own continue target, so it must be a single "
                "block, "
                f"but {blocks[sources[0]]} branches back to it"
            )
            _report(cx, CONTINUE_EXIT, graph, header, message, *sources)
    return len(cx.findings) == known


def _headers_dominate(cx: Context, graph: Graph) -> bool:
    known = len(cx.findings)
    blocks, dominators = graph.blocks, graph.structural_dominators
    for header in graph.merges:
        if _is_sound_selection(graph, header):
            continue
        for role, part in _must_dominate(graph, header):
            if role == "merge block" and part == header:
                message = f"{blocks[header]} is its own merge block"
            elif dominators.reaches(part) and not dominators.dominates(header, part):
                message = f"the header {blocks[header]} does not dominate its {role} {blocks[part]}"
            else:
                continue
            _report(cx, ENTRY, graph, header, message, part)
            break
    return len(cx.findings) == known


def _is_sound_selection(graph: Graph, header: int) -> bool:
    """A fast path for the header of an `if`."""
    merge = graph.structural_successors[header][0]
    return (
        graph.terminators[header].opcode == Op.BranchConditional
        and graph.structural_dominators.immediate[merge] == header
        and not graph.is_loop_header(header)
    )


def _must_dominate(graph: Graph, header: int) -> list[tuple[str, int]]:
    """The blocks that a header must dominate. An unreachable header may have any merge block."""
    merge, *others = graph.structural_successors[header]
    parts = [("continue target", others[0])] if graph.is_loop_header(header) else []
    if not graph.structural_dominators.reaches(header):
        return parts
    if graph.terminators[header].opcode == Op.Switch:
        parts = [("case", target) for target in others]
    return [("merge block", merge), *parts]


def _selections_are_declared(cx: Context, graph: Graph) -> bool:
    """A branch needs no merge instruction if it targets an already seen block, as `break` does."""
    known = len(cx.findings)
    claimed = [False] * len(graph.blocks)
    for block in graph.structural_dominators.order:
        terminator, targets = graph.terminators[block], graph.successors[block]
        merge = graph.merge_at[block]
        if merge is not None:
            for position in range(len(merge.refs)):
                claimed[graph.structural_successors[block][position]] = True
        if terminator.opcode not in (Op.BranchConditional, Op.Switch):
            continue
        if merge is None or merge.opcode == Op.LoopMerge:
            if terminator.opcode == Op.Switch:
                cx.report(MISSING_MERGE, terminator, "OpSwitch has no OpSelectionMerge before it")
            elif len(targets) == 2 and not (claimed[targets[0]] or claimed[targets[1]]):
                first, second = labels_of(terminator)
                message = f"the conditional branch to {first} or {second} needs an OpSelectionMerge"
                cx.report(MISSING_MERGE, terminator, message)
        for target in targets:
            claimed[target] = True
    return len(cx.findings) == known


def _nesting_depth(cx: Context, graph: Graph, constructs: Constructs) -> None:
    option = "max-control-flow-nesting-depth"
    limit = cx.limit(option)
    if len(graph.merges) > limit:
        for block, around in zip(graph.blocks, constructs.around, strict=True):
            if around.depth > limit and graph.dominators.reaches(block.number):
                message = f"block {block} is nested {around.depth} deep, but the limit is {limit}"
                deepest = max(construct.depth for construct in constructs.around)
                cx.report(DEPTH, block.label, message, cause=option, amount=deepest)
                return


def _branches(cx: Context, graph: Graph, constructs: Constructs) -> None:
    faulty: set[Construct] = set()
    fall_throughs: dict[int, dict[int, int]] = {}
    for block in graph.structural_dominators.order:
        inside, targets = constructs.within[block], graph.successors[block]
        if inside.continuing and not targets and inside.continuing not in faulty:
            faulty.add(inside.continuing)
            how = graph.terminators[block].opname
            _report_continue_exit(cx, graph, inside.continuing, block, how)
        for target in targets:
            around = constructs.around[target]
            if around is inside or _is_exit(graph, inside, block, target) or inside in faulty:
                continue
            if (
                around.kind == CASE
                and around.header == inside.header
                and inside.kind in (SWITCH, CASE)
            ):
                if block == inside.header:
                    continue
                if inside.kind == CASE and target == around.entry:
                    falls = fall_throughs.setdefault(inside.header, {})
                    _record_fall_through(cx, graph, falls, inside, block, target)
                    continue
            faulty.add(inside)
            _report_branch(cx, graph, constructs, block, target)
    for header, falls in fall_throughs.items():
        _case_order(cx, graph, header, falls)


def _is_exit(graph: Graph, inside: Construct, block: int, target: int) -> bool:
    if inside.kind == CONTINUE:
        return target in (inside.header, inside.merge) and inside.header in graph.successors[block]
    if target == inside.merge:
        return True
    if inside.loop and target in (inside.loop.merge, inside.loop.continue_target):
        return True
    return inside.kind == SELECTION and inside.switch is not None and target == inside.switch.merge


def _report_branch(
    cx: Context, graph: Graph, constructs: Constructs, block: int, target: int
) -> None:
    blocks, inside, around = graph.blocks, constructs.within[block], constructs.around[target]
    branch = f"{blocks[block]} branches to {blocks[target]}"
    if inside.continuing and target == inside.continuing.merge:
        _report_continue_exit(cx, graph, inside.continuing, block, f"a branch to {blocks[target]}")
    elif inside.loop and target == inside.loop.header:
        continue_target = inside.loop.continue_target
        message = (
            f"{branch}, the loop header, without going through the continue target "
            f"{blocks[continue_target]}"
        )
        _report(cx, BACK_EDGE, graph, block, message, target, continue_target)
    elif around.depth > inside.depth:
        message = (
            f"{branch}, which enters the {around.kind} at {blocks[around.entry]} other than "
            "through its first block"
        )
        _report(cx, ENTRY, graph, block, message, target, around.entry)
    else:
        message = (
            f"{branch}, which is not a valid exit from the {inside.kind} that starts at "
            f"{blocks[inside.entry]}"
        )
        _report(cx, EXIT, graph, block, message, target, inside.entry)


def _report_continue_exit(cx: Context, graph: Graph, part: Construct, block: int, how: str) -> None:
    message = (
        f"{how} leaves the continue construct {graph.blocks[part.entry]} before the back edge "
        f"to {graph.blocks[part.header]}"
    )
    latches = [source for source in graph.predecessors[part.header] if source >= part.entry]
    _report(cx, CONTINUE_EXIT, graph, block, message, part.entry, *latches[:1])


def _record_fall_through(
    cx: Context, graph: Graph, falls: dict[int, int], case: Construct, block: int, target: int
) -> None:
    first = falls.setdefault(case.entry, target)
    if first != target:
        blocks = graph.blocks
        message = (
            f"the case {blocks[case.entry]} falls through to both {blocks[first]} and "
            f"{blocks[target]}"
        )
        _report(cx, FALL_THROUGH, graph, block, message, case.entry)


def _case_order(cx: Context, graph: Graph, header: int, falls: dict[int, int]) -> None:
    blocks = graph.blocks
    sources: dict[int, int] = {}
    for case, target in falls.items():
        if sources.setdefault(target, case) != case:
            both = f"{blocks[sources[target]]} and {blocks[case]}"
            message = f"the cases {both} both fall through to {blocks[target]}"
            _report(cx, FALL_THROUGH, graph, header, message, target)
            return
    labels = labels_of(graph.terminators[header])
    default, *cases = [label.block.number for label in labels if label.block]
    # A default block that is not also a case has no position in the order, so look past it.
    unlisted = -1 if default in cases else default
    for case, following in zip(cases, [*cases[1:], -1], strict=False):
        target = falls.get(case, -1)
        if target == unlisted:
            target = falls.get(unlisted, -1)
        if target >= 0 and following not in (case, target):
            message = (
                f"the case {blocks[case]} falls through to {blocks[target]}, so OpSwitch must list "
                "that case next"
            )
            _report(cx, FALL_THROUGH, graph, header, message, case, target)
            return
