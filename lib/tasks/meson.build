lib_sources += files(
  'filters.c',
  png.found() ? 'picture_png.c' : 'picture_none.c',
)
