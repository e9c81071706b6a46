lib_sources += files(
  'curve.c',
  'filters.c',
  'font.c',
  'mistakes.c',
  'outputs.c',
  'picture.c',
  'plot.c',
  'samples.c',
  has_images ? 'picture_png.c' : 'picture_none.c',
)

# Reading strings.
lib_sources += files(
  'alphabet.c',
  'automaton.c',
  'decipher.c',
  'grammar.c',
  'graph.c',
  'ink_find.c',
  'ink_lift.c',
  'lattice.c',
  'line.c',
  'page.c',
  'reader.c',
  'reader_design.c',
  'reader_fit.c',
  'reader_read.c',
  'segment.c',
  'strips.c',
)
