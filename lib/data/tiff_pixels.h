/* The pixels of a TIFF file that libtiff has opened. */
#ifndef CONVAE_DATA_TIFF_PIXELS_H
#define CONVAE_DATA_TIFF_PIXELS_H

#include "data/raster.h"

#include <tiffio.h>

/* If it is libtiff that fails, this gives CONVAE_ERROR_FILE, and its handler has the message. */
convae_status tiff_read_pixels(const convae_context *context, TIFF *tiff, struct raster *raster);

#endif
