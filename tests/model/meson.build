suites += [
  'model/foreign',
  'model/format_1',
  'model/json',
  'model/model',
]
