import os
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WHICHGPU_BUILD", REPOSITORY / "build")).resolve()
WHICHGPU = BUILD / "bin" / "whichgpu"
FIXTURES = REPOSITORY / "tests" / "fixtures"
EXAMPLES = REPOSITORY / "examples" / "snapshots"
# Other people's captures, which are not ours to ship.
SHARED = REPOSITORY.parent / "shared"
