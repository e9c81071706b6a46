/* Opening TIFF through libtiff, with handlers of the file's own, and telling damage from quirks. */
#include "core/error.h"
#include "data/decoder.h"
#include "data/naming.h"
#include "data/tiff_pixels.h"

#include <stdio.h>
#include <string.h>

constexpr tmsize_t LIBTIFF_BLOCK_LIMIT = (tmsize_t)1 << 30;

struct source {
    const uint8_t *bytes;
    size_t length, at;
    bool ends_early;     /* Without a word, libtiff does without the tags that it cannot reach. */
    char complaint[200]; /* The first. */
};

bool is_tiff(const uint8_t *start)
{
    /* Either byte order, and then 42, or 43 for BigTIFF. */
    return memcmp(start, "II*\0", 4) == 0 || memcmp(start, "MM\0*", 4) == 0 ||
           memcmp(start, "II+\0", 4) == 0 || memcmp(start, "MM\0+", 4) == 0;
}

static tmsize_t give_bytes(thandle_t handle, void *to, tmsize_t wanted)
{
    struct source *source = handle;
    const size_t first = size_min(source->at, source->length);
    const size_t count = size_min((size_t)wanted, source->length - first);
    memcpy(to, source->bytes + first, count);
    source->at += count;
    source->ends_early |= count < (size_t)wanted;
    return (tmsize_t)count;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    struct source *source = handle;
    const size_t origin = whence == SEEK_END ? source->length : source->at;
    source->at = whence == SEEK_SET ? offset : origin + offset;
    return source->at;
}

static toff_t give_length(thandle_t handle)
{
    return ((const struct source *)handle)->length;
}

static int close_nothing([[maybe_unused]] thandle_t handle)
{
    return 0;
}

/* Handlers give 1 to keep a message from the process-wide ones, which print. */
[[gnu::format(printf, 4, 0)]]
static int note_error([[maybe_unused]] TIFF *tiff, void *handle,
                      [[maybe_unused]] const char *module, const char *format, va_list arguments)
{
    struct source *source = handle;
    if (!source->complaint[0])
        (void)vsnprintf(source->complaint, sizeof source->complaint, format, arguments);
    return 1;
}

/* Most warnings are about tags. These codecs warn of corrupt data, and make up the pixels. */
[[gnu::format(printf, 4, 0)]]
static int note_warning(TIFF *tiff, void *handle, const char *module, const char *format,
                        va_list arguments)
{
    static const char codecs[] =
        "JPEGLib PackBitsDecode Fax3Decode1D Fax3Decode2D Fax3DecodeRLE Fax4Decode";
    /* Where a block's JPEG picture is too small for it, the rest is never written. */
    const bool leaves_gap = strstr(format, "Improper JPEG strip/tile size");
    if (leaves_gap || (module && naming_is_among(module, codecs)))
        note_error(tiff, handle, module, format, arguments);
    return 1;
}

static convae_status read_first_page(const convae_context *context, TIFFOpenOptions *options,
                                     struct source *source, struct raster *raster)
{
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, source);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, source);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, LIBTIFF_BLOCK_LIMIT);
    /* It insists on a function for writing, which it never calls in this mode. */
    TIFF *tiff = TIFFClientOpenExt("TIFF", "rm", source, give_bytes, give_bytes, seek,
                                   close_nothing, give_length, nullptr, nullptr, options);
    if (!tiff)
        return CONVAE_ERROR_FILE;
    /* Any errors so far were in tags that it can do without. */
    source->complaint[0] = '\0';
    TIFFGetFieldDefaulted(tiff, TIFFTAG_ORIENTATION, &raster->orientation);
    const convae_status status = tiff_read_pixels(context, tiff, raster);
    TIFFClose(tiff);
    return status;
}

convae_status decode_tiff(const convae_context *context, const uint8_t *bytes, size_t length,
                          struct raster *raster)
{
    struct source source = {.bytes = bytes, .length = length};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return decoder_out_of_memory();
    const convae_status status = read_first_page(context, options, &source, raster);
    TIFFOpenOptionsFree(options);
    if (source.ends_early)
        return FAIL(CONVAE_ERROR_FORMAT, "the TIFF file is damaged: it ends too early");
    if (status == CONVAE_ERROR_FILE || (status == CONVAE_OK && source.complaint[0]))
        return FAIL(CONVAE_ERROR_FORMAT, "the TIFF file is damaged or of a rare kind: %s",
                    source.complaint[0] ? source.complaint : "its data is corrupt");
    return status;
}
