suites += [
  'model/foreign',
  'model/model',
]
