// The format is that of cncf-tags/container-device-interface, SPEC.md.
#include "machine/probe/linux/cdi_files.hpp"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/json/block_yaml.hpp"
#include "base/text/format.hpp"

namespace whichgpu {
namespace {

std::string cdi_text(const Json& object, const char* key) {
  const Json& value = member_of(object, key);
  return value.is_string() ? value.get<std::string>() : value.is_number() ? value.dump() : "";
}

class CdiReader {
 public:
  CdiReader(const SystemFiles& files, const Snapshot& snapshot, CdiFile& result)
      : files_(files), snapshot_(snapshot), result_(result) {}

  void read(const Json& spec) {
    read_edits(member_of(spec, "containerEdits"), "");
    for (const Json& device : member_of(spec, "devices")) {
      result_.devices.push_back(cdi_text(device, "name"));
      read_edits(member_of(device, "containerEdits"), result_.devices.back());
    }
  }

 private:
  /// Empty if the path is absent, which is then noted, or if this user may not look.
  std::optional<struct stat> look_at(const std::string& path) {
    constexpr std::size_t most_noted = 256;
    struct stat status {};
    if (!path.starts_with('/')) return std::nullopt;
    if (::stat(files_.locate(path).c_str(), &status) == 0) return status;
    if (errno == ENOENT && result_.absent.size() < most_noted) add_once(result_.absent, path);
    return std::nullopt;
  }

  void read_edits(const Json& edits, const std::string& device) {
    constexpr std::string_view stem = "/libcuda.so.";
    for (const Json& mount : member_of(edits, "mounts")) {
      const std::string path = cdi_text(mount, "hostPath");
      look_at(path);
      if (const std::size_t at = path.rfind(stem);
          at != path.npos && contains(path.substr(at + stem.size()), ".")) {
        result_.driver_version = Version::parse(path.substr(at + stem.size()));
      }
    }
    for (const Json& hook : member_of(edits, "hooks")) look_at(cdi_text(hook, "path"));
    for (const Json& node : member_of(edits, "deviceNodes")) read_node(node, device);
  }

  void read_node(const Json& node, const std::string& device) {
    const std::string inside = cdi_text(node, "path");
    const std::string path =
        cdi_text(node, "hostPath").empty() ? inside : cdi_text(node, "hostPath");
    if (device.starts_with("GPU-") && number_after(inside, "/dev/nvidia")) {
      result_.nodes_by_uuid[device] = inside;
    }
    // A node that is listed with no numbers takes the host's when a container starts.
    const auto major_listed = parse_integer<unsigned>(cdi_text(node, "major"));
    const unsigned minor_listed = parse_integer<unsigned>(cdi_text(node, "minor")).value_or(0);
    const auto status = look_at(path);
    if (!status || major_listed.value_or(0) == 0) return;
    const std::string listed = formatted("{}:{}", *major_listed, minor_listed);
    std::string actual = listed;
    if (S_ISCHR(status->st_mode)) {
      actual = formatted("{}:{}", major(status->st_rdev), minor(status->st_rdev));
    } else if (const auto& nodes = snapshot_.files.nodes;
               nodes && path.starts_with("/dev/nvidia-uvm")) {
      // A copy of /dev has no numbers, but /proc/devices has the major that changes between boots.
      const auto known = nodes->majors.find("nvidia-uvm");
      if (known != nodes->majors.end()) actual = formatted("{}:{}", known->second, minor_listed);
    }
    if (actual != listed &&
        std::ranges::count(result_.renumbered, path, &RenumberedNode::path) == 0) {
      result_.renumbered.push_back({path, listed, actual});
    }
  }

  const SystemFiles& files_;
  const Snapshot& snapshot_;
  CdiFile& result_;
};

std::optional<CdiFile> read_cdi_file(const SystemFiles& files, const Snapshot& snapshot,
                                     const std::string& path) {
  constexpr std::size_t most_bytes = 1 << 20;
  const auto text = files.bytes(path, most_bytes);
  CdiFile file{.path = path};
  if (!contains(path, "nvidia") && !contains(text.value_or(""), "nvidia.com/")) return std::nullopt;
  if (!text || text->size() == most_bytes) {
    file.error = text ? "it is over the limit of 1 MiB" : "this user may not read it";
    return file;
  }
  try {
    const bool is_json = path.ends_with(".json") || trim(*text).starts_with('{');
    const Json spec = is_json ? parse_json_object(*text, "") : parse_block_yaml(*text, "");
    file.kind = cdi_text(spec, "kind");
    if (file.kind.empty()) file.error = "it names no kind of device";
    // Kubernetes' plugins write and remove their own, as k8s.device-plugin.nvidia.com/gpu.
    if (!file.error && file.kind != "nvidia.com/gpu" && file.kind != "nvidia.com/pgpu") {
      return std::nullopt;
    }
    CdiReader(files, snapshot, file).read(spec);
  } catch (const Error& error) {
    file.error = std::string(error.what()).substr(2);
  }
  return file;
}

}  // namespace

std::vector<CdiFile> read_cdi_files(const SystemFiles& files, const Snapshot& snapshot) {
  std::vector<CdiFile> found;
  for (const char* folder :
       {"/etc/cdi/", files.exists("/var/run/cdi") ? "/var/run/cdi/" : "/run/cdi/"}) {
    for (const std::string& name : files.list(folder)) {
      if (!name.ends_with(".yaml") && !name.ends_with(".json")) continue;
      if (auto file = read_cdi_file(files, snapshot, folder + name)) {
        found.push_back(std::move(*file));
      }
    }
  }
  return found;
}

}  // namespace whichgpu
