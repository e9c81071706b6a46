suites += [
  'data/dataset',
  'data/feed',
  'data/fit',
  'data/folders',
  'data/formats',
]
suites += has_images ? ['data/studio'] : []
suites += has_images ? ['data/bmp', 'data/class_folders', 'data/jpeg', 'data/pnm', 'data/tiff'] : []
suites += csv.found() ? ['data/pixel_sheet'] : []
suites += has_images and csv.found() ? ['data/images', 'data/share', 'data/spill'] : []
