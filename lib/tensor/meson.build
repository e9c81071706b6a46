lib_sources += files(
  'shape.c',
  'tensor.c',
)
