#include "fronts/ort/vendor_library.hpp"

#include <algorithm>
#include <array>
#include <system_error>
#include <type_traits>

#include "base/os/system.hpp"
#include "base/text/escape.hpp"
#include "base/text/format.hpp"
#include "base/text/strings.hpp"
#include "model/fix.hpp"
#include "software/data/toolkits.hpp"
#include "whichgpu/error.hpp"

namespace whichgpu::ort {
namespace {

bool names_a_driver(const std::string& error) {
  return std::ranges::any_of(toolkits(), [&](const Toolkit& toolkit) {
    return std::ranges::any_of(toolkit.driver_errors,
                               [&](const std::string& one) { return contains(error, one); });
  });
}

constexpr auto known_libraries = std::to_array<KnownLibrary>({
    {"onnxruntime_providers_nv_tensorrt_rtx", "tensorrt-rtx", "", "onnxruntime-ep-nv-tensorrt-rtx"},
    {"onnxruntime_providers_cuda", "ort-cuda", "CUDAExecutionProvider",
     "onnxruntime-gpu[cuda,cudnn]"},
    {"onnxruntime_providers_webgpu", "ort-webgpu", "WebGpuExecutionProvider",
     "onnxruntime-ep-webgpu"},
});

using CreateFactories = std::remove_pointer_t<CreateEpApiFactoriesFn>;
using ReleaseFactory = std::remove_pointer_t<ReleaseEpApiFactoryFn>;

std::string package_hint(const std::filesystem::path& file) {
  const KnownLibrary* known = find_known_library(file);
  if (known == nullptr) return "";
  return formatted(" For Python: `pip install \"{}\"`.", known->package);
}

}  // namespace

const KnownLibrary* find_known_library(const std::filesystem::path& file) {
  const std::string name = lower(path_text(file.filename()));
  for (const KnownLibrary& known : known_libraries) {
    if (contains(name, known.stem)) return &known;
  }
  return nullptr;
}

VendorLibrary::VendorLibrary(std::filesystem::path file)
    : file_(std::move(file)), library_(os::SharedLibrary::load_plugin(file_)) {
  std::error_code unreadable;
  if (!library_ && !std::filesystem::exists(file_, unreadable)) {
    fail("is missing", library_.error(),
         "Install the provider, or correct the path." + package_hint(file_));
  } else if (!library_ && names_a_driver(library_.error())) {
    fail("cannot be loaded", library_.error(),
         "That library is part of the GPU's driver; `whichgpu doctor` says why it is missing.");
  } else if (!library_) {
    fail("cannot be loaded", library_.error(),
         formatted("Install the libraries that it needs, or add their folder to {}.",
                   os::is_windows ? "PATH" : "LD_LIBRARY_PATH"));
  } else if (library_.function<void()>("whichgpu_ort_wrapper") != nullptr) {
    throw Error(ErrorKind::invalid_argument,
                formatted("{} is whichgpu's own wrapper; name the vendor's library instead",
                          in_quotes(path_text(file_))));
  } else if (library_.function<CreateFactories>("CreateEpFactories") == nullptr ||
             library_.function<ReleaseFactory>("ReleaseEpFactory") == nullptr) {
    fail("is no provider that can be registered",
         "it does not export CreateEpFactories and ReleaseEpFactory",
         "Name the provider's own library, in a release for ONNX Runtime 1.23 or later.");
  }
}

void* VendorLibrary::bridge_provider() const {
  auto* get_provider = library_.function<void*()>("GetProvider");
  return get_provider != nullptr && !fault_ ? get_provider() : nullptr;
}

std::vector<VendorFactory> VendorLibrary::create_factories(const Api& api, const std::string& name,
                                                           const OrtLogger* logger,
                                                           std::size_t room) {
  if (fault_) return {};
  std::vector<OrtEpFactory*> created(room);
  std::size_t count = 0;
  const auto error = api.failure(library_.function<CreateFactories>("CreateEpFactories")(
      name.c_str(), &api.base(), logger, created.data(), room, &count));
  if (error || count == 0) {
    fail("does not start", error.value_or("it created no factory"),
         formatted("Use a release of the provider that supports ONNX Runtime {}.",
                   api.base().GetVersionString()));
    return {};
  }
  const ReleaseVendorFactory release{api, library_.function<ReleaseFactory>("ReleaseEpFactory")};
  std::vector<VendorFactory> factories;
  for (std::size_t i = 0; i < count; ++i) factories.emplace_back(created[i], release);
  return factories;
}

void VendorLibrary::fail(std::string_view what, std::string evidence, std::string fix) {
  fault_ = make_finding("library-missing", Severity::error,
                        formatted("the provider library {} {}", path_text(file_), what),
                        {std::move(evidence)}, {std::move(fix)});
}

}  // namespace whichgpu::ort
