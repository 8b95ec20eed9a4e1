// The formats of `whichgpu topo`.
#pragma once

#include "whichgpu/topology.hpp"

namespace whichgpu::cli {

/// The matrix of `nvidia-smi topo -m`, then what each row stands for.
void print_topology_matrix(const Topology& topology);
void print_topology_tree(const Topology& topology);
/// A graph for Graphviz.
void print_topology_dot(const Topology& topology);

}  // namespace whichgpu::cli
