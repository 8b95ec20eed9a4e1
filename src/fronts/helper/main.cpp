// whichgpu-probe: the process in which one vendor library is loaded and asked.
#include <cstdio>

#include "base/os/system.hpp"
#include "machine/probe/helper_protocol.hpp"

int main(int argc, char** argv) {
  whichgpu::serve_if_helper(whichgpu::os::arguments(argc, argv));
  std::fputs("whichgpu-probe is started by whichgpu, and has no use by itself\n", stderr);
  return 2;
}
