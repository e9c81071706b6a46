suites += [
  'net/description',
  'net/network',
  'net/plan',
  'net/slide',
  'net/weights',
]
