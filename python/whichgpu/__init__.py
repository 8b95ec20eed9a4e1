"""Which GPU is which, whether a runtime can use it, and if not, why.

No framework is imported and CUDA is never started in this process, so it can still fork, and still
set CUDA_VISIBLE_DEVICES. `whichgpu.ort` puts the same answers inside ONNX Runtime.
"""

from . import ort
from ._errors import BadInputError, Error, InvalidArgumentError, NotFoundError
from ._questions import (
    check,
    device,
    devices,
    doctor,
    health,
    inspect,
    pick,
    snapshot,
    suggest,
    topology,
)
from ._results import (
    Check,
    CheckResult,
    CodeSummary,
    Confirmation,
    Device,
    DeviceIndex,
    Diagnosis,
    Finding,
    Health,
    HealthReading,
    Inspection,
    Match,
    NotJudged,
    PassedOver,
    Selection,
    Suggestion,
    Suggestions,
    Target,
    TargetCount,
    Verdict,
)
from ._topology import DeviceTopology, Drive, Nic, NicPort, NumaNode, Path, Pcie, Topology

__version__ = "1.1.0"

__all__ = [
    "BadInputError",
    "Check",
    "CheckResult",
    "CodeSummary",
    "Confirmation",
    "Device",
    "DeviceIndex",
    "DeviceTopology",
    "Diagnosis",
    "Drive",
    "Error",
    "Finding",
    "Health",
    "HealthReading",
    "Inspection",
    "InvalidArgumentError",
    "Match",
    "Nic",
    "NicPort",
    "NotFoundError",
    "NotJudged",
    "NumaNode",
    "PassedOver",
    "Path",
    "Pcie",
    "Selection",
    "Suggestion",
    "Suggestions",
    "Target",
    "TargetCount",
    "Topology",
    "Verdict",
    "check",
    "device",
    "devices",
    "doctor",
    "health",
    "inspect",
    "ort",
    "pick",
    "snapshot",
    "suggest",
    "topology",
]
