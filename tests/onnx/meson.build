suites += has_onnx ? ['onnx/files'] : []
