# The installed command finds the library from its own place, under any prefix.
library_path = get_option('prefix') / get_option('libdir')
if not get_option('bindir').startswith('/') and not get_option('libdir').startswith('/')
  library_path = '$ORIGIN'
  foreach level : get_option('bindir').split('/')
    library_path = library_path / '..'
  endforeach
  library_path = library_path / get_option('libdir')
endif

command = executable('convae',
  files(
    'bench.c',
    'blas_threads.c',
    'call.c',
    'checkpoint.c',
    'classifier.c',
    'denoiser.c',
    'draw.c',
    'eval.c',
    'gallery.c',
    'help.c',
    'info.c',
    'inspector.c',
    'jobs.c',
    'main.c',
    'mistakes.c',
    'onnx.c',
    'options.c',
    'output.c',
    'predict.c',
    'pretrain.c',
    'progress.c',
    'reader.c',
    'slide.c',
    'steps.c',
    'train.c',
    'training.c',
    'values.c',
    'workload.c',
  ),
  dependencies: [convae, jansson, math],
  install: true,
  install_rpath: library_path,
)
