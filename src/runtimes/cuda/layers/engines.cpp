#include "runtimes/cuda/layers/engines.hpp"

#include <algorithm>

#include "base/text/strings.hpp"
#include "model/vendors.hpp"
#include "runtimes/common/doctor/advice.hpp"

namespace whichgpu {
namespace {

bool is_docker(const ContainerEngine& engine) { return engine.name == "Docker"; }
bool is_podman(const ContainerEngine& engine) { return engine.name == "Podman"; }
bool is_snap(const ContainerEngine& engine) { return engine.program.starts_with("/snap/"); }

std::string restart_command(const ContainerEngine& engine) {
  if (is_snap(engine)) return "sudo snap restart docker";
  return "sudo systemctl restart " + (engine.program.ends_with("k3s") ? "k3s" : lower(engine.name));
}

Fix generate_cdi_fix(const std::string& path) {
  return {"Generate the CDI file again.",
          {"sudo nvidia-ctk cdi generate --output=" + path_word(path)}};
}

/// What makes that engine use a toolkit that is installed.
Fix connect_fix(const ContainerEngine& engine) {
  if (is_podman(engine)) {
    return {"Describe the GPUs to Podman.", generate_cdi_fix("/etc/cdi/nvidia.yaml").commands};
  }
  Fix fix{formatted("Register the runtime. Restarting {} {}.", engine.name,
                    is_docker(engine) ? "stops its containers" : "leaves its containers running")};
  if (!engine.program.ends_with("k3s") && !is_snap(engine)) {
    fix.commands.push_back("sudo nvidia-ctk runtime configure --runtime=" + lower(engine.name));
  }
  fix.commands.push_back(restart_command(engine));
  return fix;
}

/// Only Arch packs the toolkit in every release. Elsewhere NVIDIA's repository must be added first.
Fix install_toolkit_fix(const Snapshot& snapshot, const ContainerEngine& engine) {
  const HostOs system = system_of(snapshot, false);
  if (system.distribution == Distro::nixos) {
    return {"Set `hardware.nvidia-container-toolkit.enable = true`, and rebuild."};
  }
  const Fix connect = connect_fix(engine);
  if (system.distribution == Distro::arch) {
    return Fix{"Install NVIDIA's Container Toolkit.",
               {install_command(system, "nvidia-container-toolkit")}}
        .then(connect);
  }
  return {
      formatted("Install the package nvidia-container-toolkit from NVIDIA's repository, as "
                "https://docs.nvidia.com/datacenter/cloud-native/container-toolkit/latest/"
                "install-guide.html says. Then run `{}`.",
                join(connect.commands, "` and `"))};
}

class EngineExaminer {
 public:
  EngineExaminer(DoctorContext& doctor, const ContainerSetup& setup)
      : doctor_(doctor), setup_(setup) {}

  void run() {
    for (const CdiFile& file : setup_.cdi_files) examine_cdi_file(file);
    for (const ContainerEngine& engine : setup_.engines) examine_engine(engine);
  }

 private:
  [[nodiscard]] std::vector<std::string> untruths_of(const CdiFile& file) const {
    std::vector<std::string> lines;
    const auto& loaded = doctor_.snapshot.files.nvidia.version;
    if (file.driver_version && loaded && file.driver_version != loaded &&
        !doctor_.snapshot.is_wsl()) {
      lines.push_back(formatted("it mounts the libraries of driver {}, and the driver is {}",
                                file.driver_version->to_string(), loaded->to_string()));
    }
    // Without the driver no node exists, and that has a finding of its own.
    std::vector<std::string> absent = file.absent;
    if (doctor_.snapshot.files.nvidia.loaded == false) {
      std::erase_if(absent, [](const std::string& path) { return path.starts_with("/dev/"); });
    }
    if (!absent.empty()) {
      lines.push_back(formatted("it names {}, which the host lacks", some_of(absent, 2)));
    }
    for (const RenumberedNode& node : file.renumbered) {
      lines.push_back(formatted("it gives {} the numbers {}, which are now {}", node.path,
                                node.listed, node.actual));
    }
    for (const Device& gpu : doctor_.machine.devices) {
      const auto listed = file.nodes_by_uuid.find(gpu.id);
      if (listed != file.nodes_by_uuid.end() && gpu.index.minor &&
          listed->second != formatted("/dev/nvidia{}", *gpu.index.minor)) {
        lines.push_back(formatted("it gives {} the node {}, which is now /dev/nvidia{}", gpu.id,
                                  listed->second, *gpu.index.minor));
      }
    }
    return lines;
  }

  /// Engines take a device from the last folder that describes it.
  [[nodiscard]] const CdiFile* file_above(const CdiFile& file) const {
    for (const CdiFile& other : setup_.cdi_files) {
      const auto has = [&](const std::string& name) {
        return std::ranges::count(other.devices, name) != 0;
      };
      if (file.path.starts_with("/etc/") && !other.path.starts_with("/etc/") &&
          other.kind == file.kind && std::ranges::all_of(file.devices, has)) {
        return &other;
      }
    }
    return nullptr;
  }

  /// The driver makes some nodes only when they are first asked for. A file that is generated
  /// before that would lack them, and so give its containers no CUDA.
  [[nodiscard]] Fix fix_for(const CdiFile& file, bool has_one_fault) const {
    Fix fix{"Have the driver make those nodes, now and at each boot."};
    bool lacks_only_those = has_one_fault && !file.absent.empty();
    for (const std::string& path : file.absent) {
      if (path.starts_with("/dev/nvidia-uvm")) {
        add_once(fix.commands, "sudo nvidia-modprobe -u -c 0");
      } else if (path == "/dev/nvidia-modeset") {
        add_once(fix.commands, "sudo nvidia-modprobe -m");
      } else {
        lacks_only_those = false;
      }
    }
    if (lacks_only_those) return fix;
    if (setup_.toolkit_command) return Fix{"", fix.commands}.then(generate_cdi_fix(file.path));
    return {
        "nvidia-ctk is not installed. Remove the file, or install NVIDIA's Container Toolkit and "
        "generate it anew."};
  }

  void examine_cdi_file(const CdiFile& file) {
    if (file.error) {
      has_unread_cdi_ = true;
      return doctor_.report(make_finding(
          "cdi-stale", Severity::note, formatted("the CDI file {} was not checked", file.path),
          {*file.error}, {"`nvidia-ctk cdi list` shows whether engines can read it."}));
    }
    std::vector<std::string> untruths = untruths_of(file);
    const CdiFile* above = file_above(file);
    if (above == nullptr) (untruths.empty() ? sound_cdi_ : stale_cdi_).push_back(file.path);
    if (untruths.empty()) return;
    if (above != nullptr) {
      return doctor_.report(make_finding(
          "cdi-stale", Severity::note,
          formatted("the CDI file {} is stale, but {} outranks it", file.path, above->path),
          untruths, {"Remove the stale one.", {"sudo rm " + path_word(file.path)}}));
    }
    const Fix fix = fix_for(file, untruths.size() == 1);
    std::vector<std::string> engines;
    std::ranges::transform(setup_.engines, std::back_inserter(engines), &ContainerEngine::name);
    if (!engines.empty()) untruths.push_back("installed here: " + join(engines, ", "));
    doctor_.warn_of_node(make_finding(
        "cdi-stale", Severity::warning,
        formatted("the CDI file {} is stale, so containers that get their GPUs by it fail",
                  file.path),
        untruths, fix));
  }

  [[nodiscard]] std::vector<std::string> ways_of(const ContainerEngine& engine) const {
    std::vector<std::string> ways;
    // The hook refuses to run unless the toolkit's mode is `auto` or `legacy`.
    const bool has_hook = setup_.hook &&
                          is_among(setup_.toolkit_mode.value_or("auto"), "auto legacy") &&
                          system_of(doctor_).distribution != Distro::jetson;
    if (has_hook && is_docker(engine) && !is_snap(engine)) {
      ways.emplace_back("--gpus, by the toolkit's hook");
    }
    if (has_hook && engine.name == "containerd" && !engine.serves_kubernetes) {
      ways.emplace_back("ctr's and nerdctl's --gpus");
    }
    if (engine.runtime_exists) ways.emplace_back("the runtime nvidia");
    if (!sound_cdi_.empty()) ways.push_back("CDI, by " + join(sound_cdi_, " and "));
    return ways;
  }

  void examine_engine(const ContainerEngine& engine) {
    if (engine.runtime && !engine.runtime_exists) {
      doctor_.warn_of_node(make_finding(
          "container-toolkit-missing", Severity::warning,
          formatted("{} has NVIDIA's runtime registered, but that program is gone", engine.name),
          {formatted("{} names {}", engine.settings.value_or("its settings"), *engine.runtime)},
          setup_.runtime && setup_.toolkit_command
              ? connect_fix(engine)
              : install_toolkit_fix(doctor_.snapshot, engine)));
      return;
    }
    const std::string unread =
        engine.settings_error
            ? formatted("{} was not read: {}", *engine.settings, *engine.settings_error)
            : "";
    if (auto ways = ways_of(engine); !ways.empty()) {
      if (!unread.empty()) ways.push_back(unread);
      return doctor_.confirm(engine.name, "GPUs through " + join(ways, "; "));
    }
    const bool is_dockers = engine.name == "containerd" && !engine.serves_kubernetes &&
                            std::ranges::any_of(setup_.engines, is_docker);
    if (is_dockers) {
      return doctor_.confirm(engine.name, "installed for Docker, and needs no set-up of its own");
    }
    if (is_snap(engine)) {
      return doctor_.confirm(engine.name,
                             "a snap, which brings its own toolkit; that was not checked");
    }
    if (!stale_cdi_.empty() || has_unread_cdi_) return;
    std::vector<std::string> evidence{engine.program + " is installed"};
    if (!unread.empty()) evidence.push_back(unread);
    // nvidia-ctk alone serves CDI. Docker's --gpus needs the hook, which is in another package.
    const bool has_toolkit = setup_.toolkit_command && (is_podman(engine) || setup_.runtime);
    evidence.emplace_back(
        !has_toolkit ? "NVIDIA's Container Toolkit is not, and no CDI file describes the GPUs"
        : is_podman(engine) ? "neither /etc/cdi nor /var/run/cdi describes the GPUs"
                            : "the toolkit's runtime is not registered with it, and no CDI file "
                              "describes the GPUs");
    doctor_.report(make_finding(
        "container-toolkit-missing", Severity::note,
        formatted("{}'s containers cannot be given a GPU yet", engine.name), evidence,
        has_toolkit ? connect_fix(engine) : install_toolkit_fix(doctor_.snapshot, engine)));
  }

  DoctorContext& doctor_;
  const ContainerSetup& setup_;
  std::vector<std::string> sound_cdi_;
  std::vector<std::string> stale_cdi_;
  bool has_unread_cdi_ = false;
};

std::optional<Finding> refusal_by_docker_desktop(const ContainerSetup& setup) {
  const auto docker = std::ranges::find_if(setup.engines, is_docker);
  if (setup.uses_docker_desktop) {
    return make_finding(
        "container-toolkit-missing", Severity::error,
        "Docker Desktop runs its daemon in a virtual machine, which on Linux has no GPU",
        {"Docker's current context is desktop-linux"},
        docker != setup.engines.end()
            ? Fix{"Use the host's own daemon.", {"docker context use default"}}
            : Fix{"Install Docker Engine on the host, with NVIDIA's Container Toolkit."});
  }
  if (docker == setup.engines.end() || !is_snap(*docker)) return std::nullopt;
  return make_finding("container-toolkit-missing", Severity::error,
                      "Docker is a snap, which does not see the host's toolkit or driver libraries",
                      {docker->program + " is installed"},
                      {"Start the container with `--runtime nvidia`, which the snap sets up, or "
                       "install Docker from its own repository."});
}

}  // namespace

void examine_engines(DoctorContext& doctor) {
  const auto& setup = doctor.snapshot.files.containers;
  if (setup && std::ranges::any_of(doctor.machine.devices, is_nvidia)) {
    EngineExaminer(doctor, *setup).run();
  }
}

std::optional<Finding> engine_refusal(const Snapshot& snapshot, EngineRefusal refusal) {
  if (!snapshot.files.containers) return std::nullopt;
  const ContainerSetup& setup = *snapshot.files.containers;
  const auto missing = [](std::string summary, std::string evidence, Fix fix) {
    return make_finding("container-toolkit-missing", Severity::error, std::move(summary),
                        {std::move(evidence)}, std::move(fix));
  };
  if (refusal != EngineRefusal::no_containerd_runtime && refusal != EngineRefusal::no_cdi_device &&
      !snapshot.is_wsl()) {
    if (auto finding = refusal_by_docker_desktop(setup)) return finding;
  }
  if (refusal == EngineRefusal::no_driver) return std::nullopt;
  if (refusal == EngineRefusal::no_cdi_device) {
    if (setup.engines.empty()) return std::nullopt;
    if (setup.cdi_files.empty()) {
      return missing("no CDI file describes the GPUs",
                     "/etc/cdi and /var/run/cdi have none of the kind nvidia.com/gpu",
                     setup.toolkit_command
                         ? Fix{"Describe them.", generate_cdi_fix("/etc/cdi/nvidia.yaml").commands}
                         : install_toolkit_fix(snapshot, {"Podman"}));
    }
    return std::nullopt;
  }
  const auto engine = std::ranges::find(
      setup.engines, refusal == EngineRefusal::no_containerd_runtime ? "containerd" : "Docker",
      &ContainerEngine::name);
  if (engine == setup.engines.end()) return std::nullopt;
  if (refusal == EngineRefusal::no_device_driver ? !setup.hook : !setup.runtime) {
    return missing(
        formatted("{} has no NVIDIA Container Toolkit to give a container a GPU", engine->name),
        refusal == EngineRefusal::no_device_driver
            ? "nvidia-container-runtime-hook is not installed"
            : "nvidia-container-runtime is not installed",
        install_toolkit_fix(snapshot, *engine));
  }
  if (refusal != EngineRefusal::no_device_driver && !engine->runtime && !engine->settings_error) {
    return missing(formatted("NVIDIA's runtime is not registered with {}", engine->name),
                   *setup.runtime + " is installed", connect_fix(*engine));
  }
  if (!engine->predates_setup) return std::nullopt;
  return missing(
      formatted("{} has not been restarted since NVIDIA's toolkit was set up", engine->name),
      "its daemon is older than the toolkit or its own settings",
      {is_docker(*engine) ? "Restart it, which stops its containers." : "Restart it.",
       {restart_command(*engine)}});
}

}  // namespace whichgpu
