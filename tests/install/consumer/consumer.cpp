// Prints what `whichgpu list --json` or `whichgpu doctor --json` does.
#include <whichgpu/whichgpu.hpp>

#include <cstdio>

int main(int argc, char** argv) {
  whichgpu::DiscoverOptions options{.depth = whichgpu::Depth::runtime};
#ifdef HELPER
  options.helper_path = HELPER;
#endif
  const whichgpu::Machine machine = whichgpu::discover(options);
  const bool doctor = argc > 1 && std::string_view(argv[1]) == "doctor";
  std::fputs((doctor ? as_json(diagnose(machine)) : as_json(machine)).c_str(), stdout);
}
