lib_sources += files(
  'curve.c',
  'filters.c',
  'font.c',
  'mistakes.c',
  'outputs.c',
  'picture.c',
  'plot.c',
  'samples.c',
  png.found() ? 'picture_png.c' : 'picture_none.c',
)
