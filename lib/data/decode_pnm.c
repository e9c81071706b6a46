/* Reading binary PGM and PPM: three numbers in text, and then the values as they are. */
#include "core/error.h"
#include "data/decoder.h"

#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n\v\f"

bool is_pnm(const uint8_t *start)
{
    const char *text = (const char *)start;
    size_t at = 2;
    while (at + 1 < IMAGE_START_BYTES && text[at] && strchr(SPACES, text[at]))
        at++;
    return text[0] == 'P' && text[1] >= '1' && text[1] <= '6' && at > 2 &&
           (text[at] == '#' || (text[at] >= '0' && text[at] <= '9'));
}

static convae_status damaged(const char *cause)
{
    return FAIL(CONVAE_ERROR_FORMAT, "the PNM file is damaged: %s", cause);
}

/* Moves past the header's next number, and gives it. 0 if there is none; at most UINT32_MAX. */
static uint32_t take_number(const char **at)
{
    for (*at += strspn(*at, SPACES); **at == '#'; *at += strspn(*at, SPACES))
        *at += strcspn(*at, "\r\n");
    const size_t digits = strspn(*at, "0123456789");
    *at += digits;
    return digits > 0 ? (uint32_t)size_min(strtoul(*at - digits, nullptr, 10), UINT32_MAX) : 0;
}

/* Wide values have their high byte first. */
static void fill_raster(const uint8_t *stored, uint32_t white, const struct raster *raster)
{
    const bool wide = raster->type == CONVAE_TYPE_UINT16;
    for (size_t i = 0; i < shape_values(raster->shape); i++) {
        const uint32_t value = wide ? (uint32_t)stored[2 * i] << 8 | stored[2 * i + 1] : stored[i];
        raster_put(raster, i, raster_scale(raster, value < white ? value : white, white));
    }
}

convae_status decode_pnm(const convae_context *context, const uint8_t *bytes, size_t length,
                         struct raster *raster)
{
    if (bytes[1] < '5')
        return FAIL(CONVAE_ERROR_FORMAT,
                    "plain-text and one-bit PNM files cannot be read: save it as PNG");
    const char *at = (const char *)bytes + 2;
    const uint32_t columns = take_number(&at);
    const uint32_t rows = take_number(&at);
    const uint32_t white = take_number(&at);
    const convae_shape shape = {bytes[1] == '6' ? 3 : 1, rows, columns};
    if (white == 0 || white > UINT16_MAX || strspn(at, SPACES) == 0)
        return damaged("its header is malformed");
    if (columns == UINT32_MAX || rows == UINT32_MAX)
        return damaged("its header declares a side of over 4 billion pixels");
    const uint8_t *stored = (const uint8_t *)at + 1;
    const size_t left = length - (size_t)(stored - bytes);
    if (size_mul(shape_values(shape), white > UINT8_MAX ? 2 : 1) > left)
        return damaged("it ends too early");
    TRY(raster_allocate(context, shape, white, raster));
    fill_raster(stored, white, raster);
    return CONVAE_OK;
}
