/* Reading the orientation through libexif. */
#include "data/exif.h"

#include "data/decoder.h"

#include <libexif/exif-data.h>
#include <stdlib.h>

/*
 * libexif drops the tags that it has no memory for, and does not always log that. So we watch its
 * allocator, to which it passes no state.
 */
static thread_local bool memory_ran_out;

static void *allocate(ExifLong bytes)
{
    void *memory = calloc(bytes, 1);
    memory_ran_out |= !memory && bytes > 0;
    return memory;
}

static void *reallocate(void *old, ExifLong bytes)
{
    void *memory = realloc(old, bytes);
    memory_ran_out |= !memory && bytes > 0;
    return memory;
}

static unsigned orientation_in(ExifData *exif)
{
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    const bool given = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2;
    const unsigned number = given ? exif_get_short(entry->data, exif_data_get_byte_order(exif)) : 1;
    return number <= 8 ? number : 1;
}

convae_status read_exif_orientation(const uint8_t *bytes, size_t length, unsigned *orientation)
{
    memory_ran_out = false;
    ExifMem *allocator = exif_mem_new(allocate, reallocate, free);
    ExifData *exif = exif_data_new_mem(allocator);
    exif_mem_unref(allocator);
    if (!exif)
        return decoder_out_of_memory();
    exif_data_load_data(exif, bytes, (unsigned)length);
    *orientation = orientation_in(exif);
    exif_data_unref(exif);
    return memory_ran_out ? decoder_out_of_memory() : CONVAE_OK;
}
