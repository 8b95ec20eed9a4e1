// Who refuses a device node. EPERM comes from a control group. EACCES comes from the node's mode
// or, where that would let us in, from the mount or a security module.
#include <cerrno>

#include "base/text/escape.hpp"
#include "base/text/strings.hpp"
#include "runtimes/advice.hpp"
#include "runtimes/device_faults.hpp"

namespace whichgpu {
namespace {

/// `snap.NAME.APP` is the profile of a confined snap.
std::optional<Fix> snap_fix(const ProcessFacts& process) {
  const std::string profile = process.apparmor_profile.value_or("");
  const auto parts = split(profile, '.');
  if (parts.size() < 3 || parts[0] != "snap") return std::nullopt;
  return Fix{"Connect the snap to the GPU's interface.",
             {"sudo snap connect " + shell_quoted(std::string(parts[1]) + ":opengl")}};
}

Fix container_cgroup_fix(const Examination& exam, const std::string& path) {
  const auto& kind = exam.snapshot.host.container;
  const DeviceNode* node = exam.snapshot.node(path);
  if (kind == "lxc") {
    return {
        formatted("The container's control group refuses it. On the host, add "
                  "`lxc.cgroup2.devices.allow = c {}:* rwm` to the container's configuration, "
                  "likewise for the GPU's other nodes, and restart it.",
                  node != nullptr && node->major ? std::to_string(*node->major) : "MAJOR")};
  }
  if (!path.starts_with("/dev/nvidia")) {
    return {
        formatted("The container's control group refuses it: a node that is only mounted is not "
                  "allowed. Start the container with `--device {}`.",
                  shell_quoted(path))};
  }
  return on_the_host(
      exam,
      {formatted("The container's control group refuses it, for one of two reasons. If the "
                 "command shows `no-cgroups = true`, a new container fails too: set that to "
                 "false. Otherwise a systemd reload dropped the device rules: restart the {}, and "
                 "attach GPUs through CDI so that it does not recur.",
                 kind == "kubernetes" ? "pod" : "container"),
       {"grep no-cgroups /etc/nvidia-container-runtime/config.toml"}});
}

Fix control_group_fix(const Examination& exam, const std::string& path,
                      std::vector<std::string>& evidence) {
  const ProcessFacts& process = exam.snapshot.files.process;
  if (auto fix = snap_fix(process)) return *fix;
  // Apptainer makes no control group of its own, so there it is the scheduler's.
  if (exam.in_container() && exam.snapshot.host.container != "apptainer") {
    return container_cgroup_fix(exam, path);
  }
  if (!process.in_service) {
    return {"A control group forbids it. Ask the scheduler for a GPU, as with `srun --gpus=1`."};
  }
  evidence.emplace_back("this process belongs to a systemd service");
  std::vector<std::string> settings;
  for (const auto& entry : exam.snapshot.files.nodes.value_or(DeviceNodes{}).present) {
    if (exam.snapshot.node_errno(entry.first) == EPERM) {
      settings.push_back(formatted("DeviceAllow={} rw", entry.first));
    }
  }
  return Fix{"The service's device policy refuses it."}.then(service_fix(exam, settings));
}

Fix selinux_fix(const Examination& exam, const std::string& type) {
  if (!type.starts_with("container")) {
    return {"SELinux refuses it. See the denial, and the rule that would allow it.",
            {"sudo ausearch -m avc -ts recent | audit2allow"}};
  }
  return on_the_host(exam, {"SELinux refuses it. Allow containers to use devices, or start this "
                            "one with `--security-opt label=disable`.",
                            {"sudo setsebool -P container_use_devices on"}});
}

Fix beyond_the_mode_fix(const Examination& exam, std::vector<std::string>& evidence) {
  const ProcessFacts& process = exam.snapshot.files.process;
  if (process.dev_forbids_devices) {
    evidence.emplace_back("/dev is mounted nodev");
    return {
        "Mount /dev without nodev. With bubblewrap, use `--dev-bind /dev /dev`, and not `--bind`."};
  }
  if (process.selinux_type) {
    evidence.push_back("this process has the SELinux type " + *process.selinux_type);
    return selinux_fix(exam, *process.selinux_type);
  }
  const std::string show_denials = "sudo journalctl -b -g 'avc: +denied|apparmor=.DENIED'";
  if (process.apparmor_profile) {
    evidence.push_back("AppArmor confines this process by the profile " +
                       *process.apparmor_profile);
    return snap_fix(process).value_or(on_the_host(
        exam, {"AppArmor probably refuses it. If the log shows that, allow the GPU's nodes in that "
               "profile.",
               {show_denials}}));
  }
  return on_the_host(exam,
                     {"Its mode allows it, so a security module (SELinux, AppArmor or Landlock) "
                      "or an access list refuses it. The first two log their denials.",
                      {show_denials}});
}

Fix join_group_fix(const Examination& exam, int group) {
  const auto& kind = exam.snapshot.host.container;
  if (kind == "kubernetes") {
    return {formatted("Give the pod `securityContext.supplementalGroups: [{}]`.", group)};
  }
  if (kind == "podman") {
    return {
        "Join the node's group on the host, and start the container with `--group-add "
        "keep-groups`."};
  }
  if (exam.in_container() && kind != "lxc" && kind != "apptainer") {
    return {formatted("Start the container with `--group-add {}`.", group)};
  }
  if (exam.snapshot.files.process.in_service) {
    return service_fix(exam, {formatted("SupplementaryGroups={}", group)});
  }
  if (system_of(exam).distribution == Distro::nixos) {
    return {"Add the node's group to your user's extraGroups, rebuild, and log in again.",
            {formatted("getent group {}", group)}};
  }
  const Fix fix{"Join its group, and log in again.",
                {formatted("sudo usermod -aG {} \"$USER\"", group)}};
  return kind == "apptainer" ? on_the_host(exam, fix) : fix;
}

}  // namespace

Fix refusal_fix(const Examination& exam, const std::string& path, int number,
                std::vector<std::string>& evidence) {
  const DeviceNode* node = exam.snapshot.node(path);
  if (node != nullptr) {
    evidence.push_back(formatted("its mode is {} and its group {}", node->mode, node->group_id));
  }
  if (number == EPERM) return control_group_fix(exam, path, evidence);
  const auto allows = [&](std::size_t digit) {
    return node != nullptr && node->mode.size() == 4 && node->mode[digit] >= '6';
  };
  if (allows(3) || (node != nullptr && node->open_to_own_ids)) {
    return beyond_the_mode_fix(exam, evidence);
  }
  if (allows(2) && node->group_id != 0) return join_group_fix(exam, node->group_id);
  return on_the_host(
      exam, {"Open it to all, and correct the udev rule or module option that set its mode.",
             {"sudo chmod a+rw " + shell_quoted(path)}});
}

}  // namespace whichgpu
