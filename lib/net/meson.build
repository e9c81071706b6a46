lib_sources += files(
  'assembly.c',
  'builtin.c',
  'description.c',
  'info.c',
  'layer_handle.c',
  'network.c',
  'weights.c',
)
