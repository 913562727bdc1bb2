"""Fit a nested stochastic block model: `python block_model.py GRAPH.npz BLOCKS.npy SEED`.

A program of its own, because graph-tool and torch bring OpenMP runtimes that cannot share a process.
"""

import sys
import warnings

import numpy as np


def fit(nodes: np.ndarray, contexts: np.ndarray, counts: np.ndarray, seed: int) -> np.ndarray:
    """Each context's block at every level, for the bipartite graph with these edges and multiplicities."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # about drawing, which is not installed
        import graph_tool.all as gt  # `graph_tool.inference` alone fails with a circular import

    gt.openmp_set_num_threads(1)
    gt.seed_rng(seed + 1)  # graph-tool takes 0 to mean "any seed"
    np.random.seed(seed)  # noqa: NPY002 (graph-tool draws from the global generator)
    first_context = nodes.max() + 1
    graph = gt.Graph(directed=False)
    graph.add_vertex(first_context + contexts.max() + 1)
    multiplicity = graph.new_edge_property("int")
    graph.add_edge_list(np.column_stack([nodes, first_context + contexts, counts]), eprops=[multiplicity])
    side = graph.new_vertex_property("int", vals=np.arange(graph.num_vertices()) >= first_context)
    base = {"eweight": multiplicity, "deg_corr": True, "clabel": side, "pclabel": side}
    state = gt.minimize_nested_blockmodel_dl(graph, state_args=base)
    levels = [state.project_partition(level, 0).a[first_context:].copy() for level in range(len(state.get_levels()))]
    return np.array([np.unique(level, return_inverse=True)[1] for level in levels])


if __name__ == "__main__":
    edges = np.load(sys.argv[1])
    np.save(sys.argv[2], fit(edges["nodes"], edges["contexts"], edges["counts"], int(sys.argv[3])))
