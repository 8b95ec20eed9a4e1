"""The visibility values that were measured on a real H100 and a real H200."""

import json
import re

from support.paths import FIXTURES


def measured_cases(uuid):
    """Yields each variable, its value for a GPU with this UUID, and the driver's answer."""
    spellings = {
        "{U}": uuid,
        "{U8}": uuid[:12],
        "{U5}": uuid[:5],
        "{Ulower}": uuid.lower(),
        "{Uupper}": uuid.upper(),
        "{Ubare}": uuid[4:],
        "{Unodash}": "GPU-" + uuid[4:].replace("-", ""),
    }
    for file in sorted(FIXTURES.glob("*-visibility.json")):
        measured = json.loads(file.read_text())
        for variable in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"):
            for case in measured.get(variable, ()):
                value = case["value"]
                for placeholder, spelling in spellings.items():
                    value = value.replace(placeholder, spelling)
                # Without its prefix, a UUID is read as a number. On an H100 whose UUID starts with
                # 0b, the driver took that for index 0.
                if case["value"] == "{Ubare}" and re.match(r"0+\D", value):
                    case = {**case, "cuInit": 0, "devices": 1}
                yield variable, value, case
