lib_sources += files(
  'blas.c',
  'context.c',
  'cpu.c',
  'error.c',
  'memory.c',
  'pool.c',
  'random.c',
  'sized.c',
  'text.c',
)
