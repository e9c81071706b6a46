/* A blemish is a chain of round-ended strokes. Short thick ones make spots, thin ones scratches. */
#include "tasks/blemish.h"

#include <math.h>
#include <string.h>

enum {
    MOST_BLEMISHES = 3,
    MOST_STROKES = 5,
};

/* Stronger blemishes would fill the squared error, and leave the faint ones unlearned. */
constexpr float MOST_CHANGE = 0.6F;

struct point {
    float y, x;
};

struct outline {
    struct point points[MOST_STROKES + 1];
    float radii[MOST_STROKES];
    size_t strokes;
    float softness; /* The width of its edge, in pixels. */
};

/* Each size is as likely as its double. */
static float draw_size(struct random *random, float least, float most)
{
    return least * powf(most / least, random_between(random, 0, 1));
}

static struct outline draw_outline(struct random *random, convae_shape shape)
{
    const bool is_scratch = random_below(random, 2) == 0;
    const float radius = is_scratch ? draw_size(random, 0.4F, 1.5F)
                                    : draw_size(random, 1, 0.1F * (float)shape.rows + 1);
    const float stride =
        is_scratch ? draw_size(random, 2, 10) : radius * random_between(random, 0.2F, 1.2F);
    const float wander = is_scratch ? draw_size(random, 0.05F, 0.8F) : 2;
    struct outline outline = {.strokes = 1 + random_below(random, MOST_STROKES)};
    outline.softness = 1 + radius * random_between(random, 0, 0.6F);
    outline.points[0].y = random_between(random, 0, (float)shape.rows);
    outline.points[0].x = random_between(random, 0, (float)shape.columns);
    float angle = random_between(random, 0, 2 * (float)M_PI);
    for (size_t i = 0; i < outline.strokes; i++) {
        angle += random_between(random, -wander, wander);
        outline.points[i + 1] = (struct point){outline.points[i].y + stride * sinf(angle),
                                               outline.points[i].x + stride * cosf(angle)};
        outline.radii[i] = radius * random_between(random, 0.6F, 1.2F);
    }
    return outline;
}

static float clamp_share(float value)
{
    return value < 0 ? 0 : value > 1 ? 1 : value;
}

/* How much of the pixel at `at` the blemish covers. */
static float cover(const struct outline *outline, struct point at)
{
    float deepest = -INFINITY;
    for (size_t i = 0; i < outline->strokes; i++) {
        const struct point from = outline->points[i], to = outline->points[i + 1];
        const float dy = to.y - from.y, dx = to.x - from.x, y = at.y - from.y, x = at.x - from.x;
        const float along = clamp_share((y * dy + x * dx) / (dy * dy + dx * dx));
        const float off_y = y - along * dy, off_x = x - along * dx;
        const float depth = outline->radii[i] - sqrtf(off_y * off_y + off_x * off_x);
        deepest = depth > deepest ? depth : deepest;
    }
    return clamp_share(0.5F + deepest / outline->softness);
}

/* The pixels that it can reach along one axis. */
static struct range extent(const struct outline *outline, bool down, size_t length)
{
    float low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i <= outline->strokes; i++) {
        const float place = down ? outline->points[i].y : outline->points[i].x;
        const float margin = 2 * outline->radii[0] + outline->softness;
        low = fminf(low, place - margin);
        high = fmaxf(high, place + margin);
    }
    return (struct range){(size_t)fmaxf(low, 0), size_min((size_t)fmaxf(high + 1, 0), length)};
}

enum filling {
    FILL_SHADED,    /* The surface as it is. */
    FILL_FLAT,      /* One value. */
    FILL_DISPLACED, /* Another part of the patch, on its side. */
};

struct paint {
    enum filling filling;
    size_t shift;
    float gains[3], grain;
};

/* A blemish with the surface's own texture must differ from it in shade. */
static struct paint draw_paint(struct random *random)
{
    static const enum filling fillings[] = {FILL_SHADED, FILL_SHADED, FILL_SHADED, FILL_FLAT,
                                            FILL_DISPLACED};
    struct paint paint = {fillings[random_below(random, COUNT_OF(fillings))],
                          .shift = random_below(random, UINT16_MAX)};
    const float least = paint.filling == FILL_SHADED ? 0.07F : 0.02F;
    const float change = draw_size(random, least, MOST_CHANGE);
    const float gain = random_between(random, 0, 1) < 0.7F ? expf(-change) : 1 + change;
    const float tint = random_between(random, 0, 0.3F);
    for (size_t channel = 0; channel < COUNT_OF(paint.gains); channel++)
        paint.gains[channel] = gain * (1 + (channel ? random_between(random, -tint, tint) : 0));
    paint.grain = random_below(random, 3) == 0 ? random_between(random, 0, 0.3F) : 0;
    return paint;
}

static size_t source_pixel(const struct paint *paint, const struct outline *outline,
                           convae_shape shape, size_t row, size_t column)
{
    if (paint->filling == FILL_FLAT) {
        row = size_min((size_t)outline->points[0].y, shape.rows - 1);
        column = size_min((size_t)outline->points[0].x, shape.columns - 1);
    } else if (paint->filling == FILL_DISPLACED) {
        return (column + paint->shift) % shape.rows * shape.columns +
               (row + (paint->shift >> 8)) % shape.columns;
    }
    return row * shape.columns + column;
}

static void add_blemish(struct random *random, convae_shape shape, const float *clean,
                        float *spoiled)
{
    const struct outline outline = draw_outline(random, shape);
    const struct paint paint = draw_paint(random);
    const struct range rows = extent(&outline, true, shape.rows);
    const struct range columns = extent(&outline, false, shape.columns);
    for (size_t row = rows.first; row < rows.end; row++) {
        for (size_t column = columns.first; column < columns.end; column++) {
            const float share = cover(&outline, (struct point){(float)row, (float)column});
            if (share == 0)
                continue;
            const float grain = 1 + random_between(random, -paint.grain, paint.grain);
            const float *from =
                clean + source_pixel(&paint, &outline, shape, row, column) * shape.channels;
            float *to = spoiled + (row * shape.columns + column) * shape.channels;
            for (size_t i = 0; i < size_min(shape.channels, COUNT_OF(paint.gains)); i++)
                to[i] += share * (from[i] * paint.gains[i] * grain - to[i]);
        }
    }
}

void add_blemishes([[maybe_unused]] const struct damage *damage,
                   [[maybe_unused]] const struct kernels *kernels, struct random *random,
                   convae_shape shape, const float *clean, float *spoiled)
{
    memcpy(spoiled, clean, shape_values(shape) * sizeof *spoiled);
    for (size_t left = random_below(random, MOST_BLEMISHES + 1); left > 0; left--)
        add_blemish(random, shape, clean, spoiled);
}
