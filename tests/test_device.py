"""No GPU is needed: ONNX Runtime is made to claim CUDA, and then falls back to the processor as it really does."""

import onnxruntime
import pytest

from tests.conftest import ROOT
from tests.logs import signature

pytestmark = pytest.mark.skipif(onnxruntime.get_device() == "GPU", reason="ONNX Runtime is built with CUDA")


@pytest.mark.parametrize("command", [["scan"], ["run", "--until-idle", "0", "--state", "state"]])
def test_an_absent_gpu_is_an_error_by_flag_or_setting(hixdr, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hixdr.yaml").write_text("device: CUDA\n")

    for asked in (["--device", "cuda"], ["--config", "hixdr.yaml"]):
        ran = hixdr(*command, ROOT / "examples", *asked)

        assert (ran.status, ran.out) == (2, "")
        assert "built without CUDA" in ran.err


def test_the_flag_overrides_the_setting(scan):
    assert scan([signature(0)], "--device", "cpu", settings={"device": "cuda"})


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_runtime_that_quietly_turns_to_the_processor_is_found_out(hixdr, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print("Failed to load libcudart.so"))

    ran = hixdr("scan", ROOT / "examples", "--device", "cuda", "--format", "json")

    assert (ran.status, ran.out) == (2, "")
    assert "no GPU can be used" in ran.err
