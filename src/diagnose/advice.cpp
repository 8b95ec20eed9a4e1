#include "diagnose/advice.hpp"

#include "text/escape.hpp"
#include "text/strings.hpp"

namespace whichgpu {

std::string on_the_host(const Examination& exam, std::string fix) {
  return exam.in_container() ? "On the host, not in this container: " + fix : std::move(fix);
}

std::string set_variable(const Examination& exam, std::string_view name, std::string_view value) {
  const Shell shell = exam.on_windows() ? Shell::powershell : Shell::posix;
  return formatted("`{}`", export_command(shell, name, value));
}

std::string unset_variable(const Examination& exam, std::string_view name) {
  return formatted("`{}{}`", exam.on_windows() ? "Remove-Item Env:" : "unset ", name);
}

std::string as_administrator(const Examination& exam, std::string_view command) {
  return exam.on_windows() ? formatted("`{}` as an administrator", command)
                           : formatted("`sudo {}`", command);
}

std::string install_driver_fix(const Examination& exam, ModuleFlavour flavour) {
  const bool open = flavour == ModuleFlavour::open;
  // A container's distribution says nothing about its host's.
  const std::string names = exam.in_container() ? "" : exam.snapshot.host.distribution.value_or("");
  std::string command;
  if (contains(names, "ubuntu")) {
    command =
        open ? "sudo apt install nvidia-driver-580-open" : "sudo apt install nvidia-driver-580";
  } else if (contains(names, "debian")) {
    command = open ? "sudo apt install nvidia-open-kernel-dkms nvidia-driver"
                   : "sudo apt install nvidia-driver";
  } else if (contains(names, "rhel") || contains(names, "fedora")) {
    command = open ? "sudo dnf install nvidia-open" : "sudo dnf install cuda-drivers";
  } else if (contains(names, "arch") && open) {
    command = "sudo pacman -S nvidia-open";
  }
  return formatted("Install NVIDIA's driver with the {} kernel modules{}, then reboot.",
                   open ? "open" : "proprietary",
                   command.empty() ? "" : formatted(" (`{}`)", command));
}

std::string attach_gpus_fix(const Examination& exam) {
  const auto& kind = exam.snapshot.host.container;
  if (kind == "kubernetes") {
    return "Give the pod `resources.limits: {nvidia.com/gpu: 1}`, and `runtimeClassName: nvidia` "
           "unless that runtime is the node's default.";
  }
  if (kind == "podman")
    return "Start the container with `podman run --device nvidia.com/gpu=all ...`.";
  if (kind == "apptainer") return "Start the container with `apptainer run --nv ...`.";
  return "Start the container with `docker run --gpus all ...`; the host needs the NVIDIA "
         "Container Toolkit.";
}

std::string unload_library_fix(const LibraryFacts& library) {
  const std::string path = library.path.value_or("");
  std::string folder = path.substr(0, path.rfind('/'));
  // A snapshot's paths have the user's name taken out, in forms that the shell puts back.
  const std::string word =
      folder.starts_with("~/") ? "~/" + shell_quoted(folder.substr(2)) : shell_quoted(folder);
  if (library.on_library_path) {
    return formatted(
        "Take its folder off the library path: `export LD_LIBRARY_PATH=$(echo "
        "\"$LD_LIBRARY_PATH\" | tr : '\\n' | grep -vxF -e {0} -e {0}/ | paste -sd:)`",
        word);
  }
  return formatted(
      "Find what adds its folder with `grep -rF {} /etc/ld.so.conf*`, delete that line or "
      "the file itself, and run `sudo ldconfig`.",
      word);
}

}  // namespace whichgpu
