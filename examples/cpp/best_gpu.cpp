// Names the best GPU for a target, or says why there is none: best_gpu TARGET
#include <whichgpu/whichgpu.hpp>

#include <iostream>

int main(int argc, char** argv) try {
  const char* target = argc > 1 ? argv[1] : "cuda12";

  const whichgpu::Machine machine = whichgpu::discover({.depth = whichgpu::Depth::runtime});
  const whichgpu::Selection best =
      whichgpu::select(machine, {.requirements = whichgpu::resolve_target(target)});
  for (const auto& [name, value] : best.environment) std::cout << name << '=' << value << '\n';
  if (!best.devices.empty()) return 0;

  for (const whichgpu::Finding& finding : whichgpu::diagnose(machine).findings) {
    std::cout << finding.code << ": " << finding.summary << '\n';
  }
  for (const auto& [device, reason] : best.passed_over) {
    std::cout << device << ": " << reason << '\n';
  }
  return 1;
} catch (const whichgpu::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
