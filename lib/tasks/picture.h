/* Pictures in memory, and saving them as PNG files. */
#ifndef CONVAE_TASKS_PICTURE_H
#define CONVAE_TASKS_PICTURE_H

#include <convae/context.h>

/* Bytes row by row, with one or three channels to a pixel. */
struct picture {
    convae_shape shape;
    uint8_t *pixels;
    bool is_deep; /* Each value is a uint16_t. Such a picture can only be saved. */
};

struct text;

/* A PNG file, or else a web page to embed the picture in. */
struct destination {
    const char *path;
    struct text *page;
    const char *title; /* For those who cannot see the page. */
};

enum {
    PICTURE_PIXEL_LIMIT = 1 << 26
};

/* Makes a white picture. Free its pixels afterwards. */
convae_status picture_init(struct picture *picture, const convae_context *context, size_t channels,
                           size_t rows, size_t columns);

/* Saves a picture and frees its pixels. */
convae_status picture_finish(const convae_context *context, struct picture *picture,
                             struct destination to);

struct place {
    size_t row, column;
};

struct colour {
    uint8_t red, green, blue; /* A grey picture takes the green. */
};

#define BLACK ((struct colour){0, 0, 0})

/* Paints as much of a rectangle as lies in the picture. */
void picture_fill(const struct picture *picture, struct place corner, size_t rows, size_t columns,
                  struct colour colour);

/* Values in C, H, W order, of one or three channels, and the two that become black and white. */
struct tile {
    const float *values;
    convae_shape shape;
    float black, white;
};

/* A tile in which mid-grey is zero, and the largest of the `count` values at `among` is black or
 * white. */
struct tile tile_about_zero(const float *values, convae_shape shape, const float *among,
                            size_t count);

/* Paints each of a tile's pixels as a square of `zoom`. */
void picture_put_tile(const struct picture *picture, struct place corner, size_t zoom,
                      const struct tile *tile);

/* Fails with a message in a build without the `images` feature. */
convae_status picture_save(const convae_context *context, const struct picture *picture,
                           struct destination to);

#endif
