"""Whether ONNX Runtime works. Nearly all of hixdr imports it, so this is checked before the rest is loaded."""

from importlib import import_module, metadata

from hixdr.install.results import Result

# Each of these unpacks into the same folder. Of several, the last is the one that was wanted.
_RUNTIMES = ("onnxruntime", "onnxruntime-openvino", "onnxruntime-directml", "onnxruntime-gpu")


def check_runtime() -> tuple[Result, bool]:
    """And whether it loads at all."""
    installed = {(each.name or "").lower().replace("_", "-") for each in metadata.distributions()}
    found = [name for name in _RUNTIMES if name in installed] or _RUNTIMES[:1]
    mend = f"Run: pip uninstall -y {' '.join(found)} && pip install {found[-1]}"
    try:
        version, fault = import_module("hixdr.models.network").onnxruntime.get_version_string(), None
    except (ImportError, AttributeError) as error:
        version, fault = None, f"ONNX Runtime does not load ({error}), so nothing else was checked."
    if len(found) > 1:
        fault = f"{' and '.join(found)} are installed over each other, and their files are mixed. {fault or ''}"
    if fault:
        return Result("failed", f"{fault.strip()} {mend}", "runtime"), version is not None
    return Result("ok", f"hixdr {metadata.version('hixdr')}, ONNX Runtime {version}.", "runtime"), True
