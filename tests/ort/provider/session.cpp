#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "provider.hpp"

namespace test_provider {
namespace {

struct Kernel : OrtNodeComputeInfo {
  int ordinal;
};

OrtStatus* compute(OrtNodeComputeInfo* self, void* /*state*/, OrtKernelContext* context) {
  const int ordinal = static_cast<Kernel*>(self)->ordinal;
  std::array<unsigned char, 16> uuid{};
  if (!cuda("cuDeviceGetUuid_v2", uuid.data(), cuda_device(ordinal))) {
    return api->CreateStatus(ORT_EP_FAIL, "CUDA has no such ordinal");
  }
  const std::int64_t length = 1 + uuid.size();
  OrtValue* output = nullptr;
  void* data = nullptr;
  const OrtMemoryInfo* memory = nullptr;
  int memory_ordinal = -1;
  check(api->KernelContext_GetOutput(context, 0, &length, 1, &output));
  check(api->GetTensorMutableData(output, &data));
  check(api->GetTensorMemoryInfo(output, &memory));
  check(api->MemoryInfoGetId(memory, &memory_ordinal));
  if (memory_ordinal != ordinal) return api->CreateStatus(ORT_EP_FAIL, "another GPU's memory");
  auto* floats = static_cast<float*>(data);
  floats[0] = static_cast<float>(ordinal);
  std::ranges::copy(uuid, floats + 1);
  return nullptr;
}

struct Ep : OrtEp {
  std::string name;
  Kernel kernel;
};

OrtStatus* claim_nodes(OrtEp* /*self*/, const OrtGraph* graph,
                       OrtEpGraphSupportInfo* support) noexcept {
  std::size_t count = 0;
  check(api->Graph_GetNumNodes(graph, &count));
  std::vector<const OrtNode*> nodes(count);
  check(api->Graph_GetNodes(graph, nodes.data(), count));
  for (const OrtNode* node : nodes) {
    const char* type = nullptr;
    check(api->Node_GetOperatorType(node, &type));
    if (std::string_view(type) == "Abs" || std::string_view(type) == "BoundDevice") {
      check(ep_api->EpGraphSupportInfo_AddNodesToFuse(support, &node, 1, nullptr));
    }
  }
  return nullptr;
}

}  // namespace

OrtEp* create_ep(const std::string& name, int ordinal) {
  auto* ep = new Ep{{}, name, {{}, ordinal}};
  ep->kernel.ort_version_supported = ep->ort_version_supported = 24;
  ep->kernel.CreateState = [](auto*, auto*, void** state) -> OrtStatus* {
    *state = nullptr;
    return nullptr;
  };
  ep->kernel.Compute = compute;
  ep->kernel.ReleaseState = [](auto*, void*) {};
  ep->GetName = [](const OrtEp* self) noexcept {
    return static_cast<const Ep*>(self)->name.c_str();
  };
  ep->GetCapability = claim_nodes;
  ep->Compile = [](OrtEp* self, const OrtGraph**, const OrtNode**, std::size_t count,
                   OrtNodeComputeInfo** kernels, OrtNode**) noexcept -> OrtStatus* {
    std::fill_n(kernels, count, &static_cast<Ep*>(self)->kernel);
    return nullptr;
  };
  ep->ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo**, std::size_t) noexcept {};
  return ep;
}

void release_ep(OrtEp* ep) { delete static_cast<Ep*>(ep); }

/// Like TensorRT's FP8 operators, it has no kernel, and exists so that a model can be loaded.
OrtCustomOpDomain* create_operator_domain(const std::string& provider) {
  struct Operator : OrtCustomOp {
    std::string provider;
  };
  static std::deque<Operator> operators;
  Operator& op = operators.emplace_back(Operator{{}, provider});
  op.version = 8;
  op.CreateKernel = [](auto*, auto*, auto*) -> void* { return nullptr; };
  op.KernelCompute = [](void*, auto*) {};
  op.KernelDestroy = [](void*) {};
  op.GetName = [](auto*) { return "BoundDevice"; };
  op.GetExecutionProviderType = [](const OrtCustomOp* self) {
    return static_cast<const Operator*>(self)->provider.c_str();
  };
  op.GetInputTypeCount = op.GetOutputTypeCount = [](auto*) -> std::size_t { return 1; };
  op.GetInputType =
      op.GetOutputType = [](auto*, std::size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; };
  op.GetInputCharacteristic =
      op.GetOutputCharacteristic = [](auto*, std::size_t) { return INPUT_OUTPUT_REQUIRED; };
  OrtCustomOpDomain* domain = nullptr;
  check(api->CreateCustomOpDomain("test.whichgpu", &domain));
  check(api->CustomOpDomain_Add(domain, &op));
  return domain;
}

}  // namespace test_provider
