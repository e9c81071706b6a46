suites += [
  'layers/moves',
  'layers/noises',
  'layers/reference',
]
