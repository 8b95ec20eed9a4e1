#include "answers/placement/rank_cpus.hpp"

#include <algorithm>
#include <map>

#include "machine/identify/cpu_cores.hpp"

namespace whichgpu {
namespace {

/// `cpus` as runs that are dealt whole: cores if there are `least` of them, else single threads.
std::vector<std::vector<int>> units_of(const std::vector<int>& cpus, std::size_t least,
                                       const std::map<int, int>& first_thread) {
  std::map<int, std::vector<int>> cores;
  for (const int cpu : cpus) {
    const auto known = first_thread.find(cpu);
    cores[known != first_thread.end() ? known->second : cpu].push_back(cpu);
  }
  std::vector<std::vector<int>> units;
  for (const auto& [first, threads] : cores) {
    if (cores.size() >= least) {
      units.push_back(threads);
      continue;
    }
    for (const int thread : threads) units.push_back({thread});
  }
  return units;
}

}  // namespace

std::vector<int> own_part_of(const std::vector<int>& cpus, const std::vector<CpuClaim>& claims,
                             const Snapshot& snapshot) {
  std::map<int, int> first_thread;
  for (const SocketCores& socket : cores_by_socket(snapshot)) {
    for (const std::vector<int>& threads : socket) {
      for (const int thread : threads) first_thread[thread] = threads.front();
    }
  }
  std::map<std::vector<const CpuClaim*>, std::vector<int>> by_claimants;
  for (const int cpu : cpus) {
    std::vector<const CpuClaim*> claimants;
    for (const CpuClaim& claim : claims) {
      if (std::ranges::binary_search(claim.cpus, cpu)) claimants.push_back(&claim);
    }
    by_claimants[claimants].push_back(cpu);
  }
  std::vector<int> own;
  for (const auto& [claimants, wanted] : by_claimants) {
    const std::size_t parts = claimants.size();
    if (parts < 2 || wanted.size() < parts) {
      own.insert(own.end(), wanted.begin(), wanted.end());
      continue;
    }
    const auto units = units_of(wanted, parts, first_thread);
    for (std::size_t i = 0; i < units.size(); ++i) {
      if (claimants[i * parts / units.size()]->is_own) {
        own.insert(own.end(), units[i].begin(), units[i].end());
      }
    }
  }
  std::ranges::sort(own);
  return own;
}

}  // namespace whichgpu
