"""PyTorch: tree by tree, and batched by DGL with its graph and traversal made beforehand."""

import itertools
from collections.abc import Callable
from typing import Any

import dgl
import torch

from benchmarks.trees.problem import Problem, Step

torch.set_num_threads(2)


def steps(problem: Problem) -> dict[str, Step]:
    weights = {n: torch.tensor(a, requires_grad=True) for n, a in problem.arrays().items()}
    leaves, units = weights["leaves"], problem.units

    def cell(children: Any) -> Any:  # [nodes, 2, units]
        parents = torch.addmm(weights["bias"], children.flatten(1), weights["kernel"]).tanh()
        if problem.cell == "rnn":
            return parents
        halfway = (children[:, 0] @ weights["tensor"].view(units, -1)).view(-1, units, units)
        return parents + torch.bmm(halfway, children[:, 1, :, None])[..., 0].tanh()

    def tree_by_tree() -> Any:
        words = iter(leaves.split(1))
        return torch.cat(problem.fold(words, lambda *pair: cell(torch.stack(pair, dim=1))))

    # Nodes are numbered leaves first. A mailbox is in the order of its edges: left, then right.
    edges: list[tuple[int, int]] = []

    def add_node(left: int, right: int) -> int:
        parent = len(leaves) + len(edges) // 2
        edges.extend([(left, parent), (right, parent)])
        return parent

    roots = torch.tensor(problem.fold(itertools.count(), add_node))
    graph = dgl.graph(tuple(torch.tensor(edges).T))
    frontiers = list(dgl.topological_nodes_generator(graph))[1:]

    def batched() -> Any:
        graph.ndata["h"] = torch.cat([leaves, torch.zeros(len(edges) // 2, units)])
        graph.prop_nodes(
            frontiers, dgl.function.copy_u("h", "m"), lambda nodes: {"h": cell(nodes.mailbox["m"])}
        )
        return graph.ndata.pop("h")[roots]

    def step(forward: Callable[[], Any]) -> Step:
        def run() -> list[Any]:
            with torch.set_grad_enabled(problem.backward):
                found = forward()
            if not problem.backward:
                return [found]
            return [found.detach(), torch.autograd.grad(found.sum(), list(weights.values()))[1]]

        return run

    return {"PyTorch": step(tree_by_tree), "DGL": step(batched)}
