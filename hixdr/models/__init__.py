"""The shipped ONNX models, their manifest, and the code that loads and runs them."""
