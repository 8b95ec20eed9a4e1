// Brings a snapshot's figures of free memory up to date.
#pragma once

#include <atomic>

#include "machine/probe/memory_helper.hpp"

namespace whichgpu {

/// Any thread may call, also in a forked child.
class MemoryWatch {
 public:
  /// `machine` is what a probe with this request found.
  MemoryWatch(const Machine& machine, ProbeRequest request, HelperOptions helpers);
  MemoryWatch(const MemoryWatch&) = delete;
  MemoryWatch& operator=(const MemoryWatch&) = delete;
  ~MemoryWatch();

  /// Returns what NVML said of each device that it was asked about.
  std::map<Uuid, MemoryReading> refresh(Snapshot& snapshot);

 private:
  MemoryHelper& helper();

  ProbeRequest request_;
  HelperOptions helpers_;
  std::vector<Uuid> asked_of_nvml_;
  std::atomic<MemoryHelper*> helper_;  ///< Owned, unless it is a forked parent's.
};

}  // namespace whichgpu
