lib_sources += files(
  'array_file.c',
  'background.c',
  'cifar.c',
  'class_folders.c',
  'classes.c',
  'convert.c',
  'dataset.c',
  'feed.c',
  'fit.c',
  'folder.c',
  'idx.c',
  'image_list.c',
  'images.c',
  'label_sheet.c',
  'libsvm.c',
  'long_text.c',
  'naming.c',
  'npy.c',
  'number.c',
  'open.c',
  'origin.c',
  'pixel_layout.c',
  'pixel_sheet.c',
  'resize.c',
  'spill.c',
  'store.c',
  'stream.c',
  'texts.c',
  'use.c',
  'views.c',
)
if has_images
  lib_sources += files(
    'decode_bmp.c',
    'decode_jpeg.c',
    'decode_png.c',
    'decode_pnm.c',
    'decode_tiff.c',
    'image_file.c',
    'raster.c',
    'stb_image.c',
    'tiff_pixels.c',
  )
else
  lib_sources += files('image_file_none.c')
endif
lib_sources += csv.found() ? files('sheet.c') : files('sheet_none.c')
