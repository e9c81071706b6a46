/* A gallery is the folder of -o, with one PNG file for each sample. */
#ifndef CONVAE_COMMAND_GALLERY_H
#define CONVAE_COMMAND_GALLERY_H

#include "call.h"

typedef outcome gallery_writer(const struct call *call, size_t sample, const char *path);

/* Writes nothing if two samples would share a file, or if one would replace an input. */
outcome gallery_fill(const struct call *call, gallery_writer *write);

#endif
