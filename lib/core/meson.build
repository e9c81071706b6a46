lib_sources += files(
  'blas.c',
  'context.c',
  'cpu.c',
  'error.c',
  'file.c',
  'file_replace.c',
  'memory.c',
  'pool.c',
  'random.c',
  'sized.c',
  'text.c',
  'utf8.c',
)
