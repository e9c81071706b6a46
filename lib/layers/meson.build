lib_sources += files(
  'activations.c',
  'array.c',
  'batchnorm.c',
  'conv.c',
  'deconv.c',
  'dense.c',
  'fields.c',
  'filters.c',
  'geometry.c',
  'joins.c',
  'layer.c',
  'linear.c',
  'noises.c',
  'parse.c',
  'pixelrbf.c',
  'print.c',
  'rbf.c',
  'reshape.c',
  'scanner.c',
  'softmax.c',
  'table.c',
)
if import('fs').exists('../ops/pooling.h')
  lib_sources += files('pooling.c', 'unpooling.c')
endif
