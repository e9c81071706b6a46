suites += [
  'train/bad_numbers',
  'train/checkpoint',
  'train/curvature',
  'train/fit',
  'train/loss',
  'train/muon',
  'train/ranks',
  'train/report',
  'train/stack',
  'train/step',
  'train/truth',
]
