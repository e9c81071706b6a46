if not has_onnx
  lib_sources += files('none.c')
  subdir_done()
endif

schema = custom_target('onnx-schema',
  input: 'onnx.proto',
  output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
  command: [protoc, '--proto_path', meson.current_source_dir(), '--c_out', '@OUTDIR@',
    '@PLAINNAME@'],
)
lib_sources += schema
lib_sources += files(
  'arena.c',
  'aspect.c',
  'chain.c',
  'constant.c',
  'document.c',
  'export.c',
  'flow.c',
  'fold.c',
  'import.c',
  'node.c',
  'operators.c',
  'ports.c',
  'read_arithmetic.c',
  'read_filters.c',
  'read_functions.c',
  'read_margins.c',
  'read_poolings.c',
  'read_resizing.c',
  'read_views.c',
  'sweep.c',
  'symbols.c',
  'translate.c',
  'walk.c',
  'write_layers.c',
  'writer.c',
)
