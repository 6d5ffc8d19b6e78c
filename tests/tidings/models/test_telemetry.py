import os
import subprocess
import sys

from huggingface_hub.constants import HF_HUB_CACHE

EMBED = """
from offline.settings import ENGLISH_MODEL
from tidings.models.encoders.sentence import SentenceEncoder
SentenceEncoder.open(ENGLISH_MODEL, 32).encode(["Rates rise"])
from huggingface_hub.constants import HF_HUB_DISABLE_TELEMETRY
print(HF_HUB_DISABLE_TELEMETRY)
"""


def test_embedding_turns_telemetry_off_and_leaves_no_device_id(tmp_path):
    # ONNX Runtime keeps quiet by itself where it finds a variable such as CI, so the child gets few.
    kept = {name: value for name, value in os.environ.items() if name.startswith(("HF_", "PYTHON", "SSL_"))}
    kept |= {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    fresh = kept | {"HOME": str(tmp_path), "HF_HUB_CACHE": HF_HUB_CACHE, "HF_HUB_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", EMBED], env=fresh, text=True) == "True\n"
    assert {path.name.partition(".")[0] for path in tmp_path.rglob("*") if path.is_file()} == {"sentences"}
