lib_sources += files(
  'json.c',
  'load.c',
  'metadata.c',
  'open.c',
  'safetensors.c',
  'save.c',
)
subdir('onnx')
