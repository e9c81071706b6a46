suites += [
  'layers/noises',
  'layers/reference',
]
