/* Decoding JPEG through libjpeg. */
#include "core/error.h"
#include "core/memory.h"
#include "data/decoder.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

/* These need stdio.h first, and the second needs the first. */
#include <jpeglib.h>

#include <jerror.h>

enum {
    EXIF_MARKER = JPEG_APP0 + 1,
    /* A scan of a few bytes costs a pass over the image. Encoders write about ten. */
    SCANS_LIMIT = 500,
};

struct decoding {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    const uint8_t *bytes;
    size_t length;
    jmp_buf escape;
    convae_status failure;
};

bool is_jpeg(const uint8_t *start)
{
    return memcmp(start, "\xFF\xD8\xFF", 3) == 0;
}

static void give_up(j_common_ptr jpeg)
{
    struct decoding *work = jpeg->client_data;
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    work->failure =
        jpeg->err->msg_code == JERR_OUT_OF_MEMORY
            ? decoder_out_of_memory()
            : FAIL(CONVAE_ERROR_FORMAT, "the JPEG file is damaged or of a rare kind: %s", message);
    longjmp(work->escape, 1);
}

/* Some cameras pad a scan with zeros. Other bytes are left over because decoding went astray. */
static bool skipped_only_padding(const struct decoding *work)
{
    const uint8_t *marker = work->jpeg.src->next_input_byte;
    const size_t skipped = (size_t)work->errors.msg_parm.i[0];
    size_t zeros = 0;
    while (zeros < skipped && marker - zeros > work->bytes && *(marker - zeros - 1) == 0)
        zeros++;
    return zeros == skipped;
}

static bool spares_the_pixels(const struct decoding *work)
{
    const int code = work->errors.msg_code;
    if (code == JWRN_EXTRANEOUS_DATA)
        return work->jpeg.input_scan_number == 0 || skipped_only_padding(work);
    return code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
}

/* Of missing or corrupt data libjpeg only warns, and then makes up the pixels. */
static void weigh_message(j_common_ptr jpeg, int level)
{
    if (level < 0 && !spares_the_pixels(jpeg->client_data))
        give_up(jpeg);
}

static void limit_scans(j_common_ptr jpeg)
{
    struct decoding *work = jpeg->client_data;
    if (work->jpeg.input_scan_number <= SCANS_LIMIT)
        return;
    work->failure = FAIL(CONVAE_ERROR_LIMIT, "it is past the limit of %d JPEG scans", SCANS_LIMIT);
    longjmp(work->escape, 1);
}

static convae_status keep_exif(const convae_context *context, j_decompress_ptr jpeg,
                               struct raster *raster)
{
    static const char signature[] = "Exif";
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        if (marker->data_length < sizeof signature ||
            memcmp(marker->data, signature, sizeof signature) != 0)
            continue;
        raster->exif_bytes = marker->data_length;
        raster->exif = memory_copy(context, marker->data, marker->data_length);
        return raster->exif ? CONVAE_OK : CONVAE_ERROR_MEMORY;
    }
    return CONVAE_OK;
}

/* At a half, a quarter and an eighth, libjpeg gives means of squares, with far less arithmetic. */
static convae_shape reduce(j_decompress_ptr jpeg, struct raster *raster)
{
    const size_t side = size_min(jpeg->image_height, jpeg->image_width);
    unsigned factor = 1;
    while (raster->least_side > 0 && factor < EIGHTHS && side / factor / 2 >= raster->least_side)
        factor *= 2;
    jpeg->scale_num = 1;
    jpeg->scale_denom = factor;
    jpeg_calc_output_dimensions(jpeg);
    /* libjpeg-turbo 3 reads lossless files, but only whole. */
    if (jpeg->output_height == jpeg->image_height)
        factor = 1;
    raster->overhang = (struct overhang){
        .bottom = (uint8_t)((jpeg->output_height * factor - jpeg->image_height) * EIGHTHS / factor),
        .right = (uint8_t)((jpeg->output_width * factor - jpeg->image_width) * EIGHTHS / factor),
    };
    return (convae_shape){(uint32_t)jpeg->num_components, jpeg->output_height, jpeg->output_width};
}

static convae_status read_raster(const convae_context *context, struct decoding *work,
                                 struct raster *raster)
{
    j_decompress_ptr jpeg = &work->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &work->progress;
    jpeg_mem_src(jpeg, work->bytes, work->length);
    jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return FAIL(CONVAE_ERROR_FORMAT, "its %d JPEG channels are not grey, colour or CMYK",
                    jpeg->num_components);
    TRY(keep_exif(context, jpeg, raster));
    /* At any scale, libjpeg holds all the coefficients of a progressive file. */
    TRY(shape_check(
        (convae_shape){(uint32_t)jpeg->num_components, jpeg->image_height, jpeg->image_width}));
    const convae_shape shape = reduce(jpeg, raster);
    TRY(raster_allocate(context, shape, UINT8_MAX, raster));

    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < shape.rows) {
        JSAMPROW row = (JSAMPROW)raster->pixels +
                       (size_t)jpeg->output_scanline * shape.columns * shape.channels;
        jpeg_read_scanlines(jpeg, &row, 1);
    }
    /* Everyone follows Photoshop, which stores inks inverted. */
    if (jpeg->out_color_space == JCS_CMYK)
        raster_mix_inks(raster);
    jpeg_finish_decompress(jpeg);
    return CONVAE_OK;
}

static convae_status read_guarded(const convae_context *context, struct decoding *work,
                                  struct raster *raster)
{
    if (setjmp(work->escape))
        return work->failure;
    return read_raster(context, work, raster);
}

convae_status decode_jpeg(const convae_context *context, const uint8_t *bytes, size_t length,
                          struct raster *raster)
{
    struct decoding work = {
        .progress = {.progress_monitor = limit_scans}, .bytes = bytes, .length = length};
    work.jpeg.client_data = &work;
    work.jpeg.err = jpeg_std_error(&work.errors);
    work.errors.error_exit = give_up;
    work.errors.emit_message = weigh_message;
    const convae_status status = read_guarded(context, &work, raster);
    jpeg_destroy_decompress(&work.jpeg);
    return status;
}
