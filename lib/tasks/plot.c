/* Line charts, with ticks at round numbers. */
#include "tasks/plot.h"

#include "core/context.h"
#include "core/sizes.h"
#include "tasks/font.h"

#include <math.h>
#include <string.h>

enum {
    ZOOM = 2,
    TEXT_ROWS = ZOOM * LETTER_ROWS,
    TEXT_COLUMNS = ZOOM * LETTER_COLUMNS,
    /* The frame of the data, within the plot. */
    TOP = 2 * TEXT_ROWS + 4,
    BOTTOM = PLOT_ROWS - 3 * TEXT_ROWS,
    LEFT = 7 * TEXT_COLUMNS,
    RIGHT = PLOT_COLUMNS - 3 * TEXT_COLUMNS,
    MOST_STEPS = 5, /* From the first tick to the last. */
    MOST_MARKS = 50,
    PEN = 2,
    MARK = 6,
};

#define GRID ((struct colour){225, 225, 225})
static const struct colour inks[PLOT_LINES] = {{0, 100, 190}, {220, 100, 0}};

/* On a logarithmic scale, `low`, `high` and `step` are powers of ten. */
struct scale {
    double low, high, step;
    bool logarithmic;
};

struct frame {
    const convae_context *context;
    const struct picture *picture;
    struct place corner;
    struct scale x, y;
};

static bool is_drawn(struct point point)
{
    return isfinite(point.x) && isfinite(point.y);
}

/* The least of 1, 2 or 5 times a power of ten that crosses `length` in few enough steps. */
static double round_step(double length)
{
    const double least = length / MOST_STEPS;
    const double power = pow(10, floor(log10(least)));
    if (least <= 2 * power)
        return least <= power ? power : 2 * power;
    return least <= 5 * power ? 5 * power : 10 * power;
}

static struct scale linear_scale(double lowest, double highest)
{
    const double low = fmin(lowest, 0);
    const double high = highest > low + 1e-30 ? highest : low + 1;
    const double step = round_step(high - low);
    return (struct scale){floor(low / step) * step, high, step, false};
}

static struct scale logarithmic_scale(double lowest, double highest)
{
    const double low = floor(log10(lowest));
    const double high = log10(highest);
    return (struct scale){low, high, ceil((high - low) / MOST_STEPS), true};
}

static void choose_scales(const struct plot *plot, struct frame *frame)
{
    struct point lowest = {INFINITY, INFINITY};
    struct point highest = {0, 0};
    for (const struct plot_line *line = plot->lines; line < plot->lines + PLOT_LINES; line++) {
        for (size_t i = 0; i < line->count; i++) {
            const struct point point = line->points[i];
            if (!is_drawn(point))
                continue;
            lowest = (struct point){fmin(lowest.x, point.x), fmin(lowest.y, point.y)};
            highest = (struct point){fmax(highest.x, point.x), fmax(highest.y, point.y)};
        }
    }
    frame->x = linear_scale(lowest.x, highest.x);
    const bool logarithmic = plot->may_be_logarithmic && lowest.y > 0 && highest.y >= 10 * lowest.y;
    frame->y = (logarithmic ? logarithmic_scale : linear_scale)(lowest.y, highest.y);
}

/* How many of `length` pixels lie before a value, which on a logarithmic scale is its power. */
static size_t pixels_to(struct scale scale, double value, size_t length)
{
    const double share = (value - scale.low) / (scale.high - scale.low);
    return (size_t)lround(fmin(fmax(share, 0), 1) * (double)length);
}

static struct place place_of(const struct frame *frame, struct point point)
{
    const double y = frame->y.logarithmic ? log10(point.y) : point.y;
    return (struct place){BOTTOM - pixels_to(frame->y, y, BOTTOM - TOP),
                          LEFT + pixels_to(frame->x, point.x, RIGHT - LEFT)};
}

static struct place in_picture(const struct frame *frame, size_t row, size_t column)
{
    return (struct place){frame->corner.row + row, frame->corner.column + column};
}

/* The halves of a text's width that lie left of its place. */
enum alignment {
    STARTING = 0,
    CENTRED = 1,
    ENDING = 2,
};

static void put_text(const struct frame *frame, struct place place, enum alignment alignment,
                     struct colour colour, const char *text)
{
    place.column -= size_min(strlen(text) * TEXT_COLUMNS * alignment / 2, place.column);
    font_write(frame->picture, in_picture(frame, place.row, place.column), ZOOM, colour, text);
}

struct number {
    char text[16];
};

[[gnu::format(printf, 2, 3)]]
static struct number format_number(const struct frame *frame, const char *format, ...)
{
    struct number number;
    va_list arguments;
    va_start(arguments, format);
    context_format(frame->context, number.text, sizeof number.text, format, arguments);
    va_end(arguments);
    return number;
}

/* False past the last tick. */
static bool find_tick(struct scale scale, size_t index, double *value)
{
    *value = scale.low + (double)index * scale.step;
    return index <= MOST_STEPS + 1 && *value <= scale.high + 1e-6 * scale.step;
}

static void draw_axes(const struct frame *frame)
{
    double value;
    for (size_t i = 0; find_tick(frame->x, i, &value); i++) {
        const size_t column = LEFT + pixels_to(frame->x, value, RIGHT - LEFT);
        picture_fill(frame->picture, in_picture(frame, TOP, column), BOTTOM - TOP, 1, GRID);
        put_text(frame, (struct place){BOTTOM + TEXT_ROWS / 2, column}, CENTRED, BLACK,
                 format_number(frame, "%.5g", value).text);
    }
    for (size_t i = 0; find_tick(frame->y, i, &value); i++) {
        const size_t row = BOTTOM - pixels_to(frame->y, value, BOTTOM - TOP);
        picture_fill(frame->picture, in_picture(frame, row, LEFT), 1, RIGHT - LEFT, GRID);
        put_text(frame, (struct place){row - TEXT_ROWS / 2, LEFT - TEXT_COLUMNS / 2}, ENDING, BLACK,
                 format_number(frame, "%.5g", frame->y.logarithmic ? pow(10, value) : value).text);
    }
    picture_fill(frame->picture, in_picture(frame, TOP, LEFT), BOTTOM - TOP, 1, BLACK);
    picture_fill(frame->picture, in_picture(frame, BOTTOM, LEFT), 1, RIGHT - LEFT, BLACK);
}

static void put_dot(const struct frame *frame, struct place centre, size_t side, struct colour ink)
{
    picture_fill(frame->picture, in_picture(frame, centre.row - side / 2, centre.column - side / 2),
                 side, side, ink);
}

static void join(const struct frame *frame, struct place from, struct place to, struct colour ink)
{
    const double down = (double)to.row - (double)from.row;
    const double across = (double)to.column - (double)from.column;
    const size_t steps = (size_t)fmax(fabs(down), fabs(across));
    for (size_t step = 0; step < steps; step++) {
        const double share = (double)step / (double)steps;
        put_dot(frame,
                (struct place){(size_t)lround((double)from.row + share * down),
                               (size_t)lround((double)from.column + share * across)},
                PEN, ink);
    }
}

static void draw_line(const struct frame *frame, const struct plot_line *line, struct colour ink)
{
    size_t drawn = 0;
    for (size_t i = 0; i < line->count; i++)
        drawn += is_drawn(line->points[i]);
    const size_t dot = drawn == 1 || (line->marked && drawn <= MOST_MARKS) ? MARK : PEN;
    const struct point *before = nullptr;
    for (const struct point *point = line->points; drawn > 0; point++) {
        if (!is_drawn(*point))
            continue;
        const struct place place = place_of(frame, *point);
        if (before)
            join(frame, place_of(frame, *before), place, ink);
        put_dot(frame, place, dot, ink);
        before = point;
        drawn--;
    }
}

void plot_draw(const convae_context *context, const struct plot *plot,
               const struct picture *picture, struct place corner)
{
    struct frame frame = {.context = context, .picture = picture, .corner = corner};
    choose_scales(plot, &frame);
    draw_axes(&frame);
    put_text(&frame, (struct place){TEXT_ROWS / 2, LEFT}, STARTING, BLACK, plot->title);
    put_text(&frame, (struct place){BOTTOM + 7 * TEXT_ROWS / 4, (LEFT + RIGHT) / 2}, CENTRED, BLACK,
             plot->x_name);
    for (size_t i = 0; i < PLOT_LINES; i++) {
        const struct plot_line *line = &plot->lines[i];
        draw_line(&frame, line, inks[i]);
        if (line->name)
            put_text(&frame, (struct place){TOP + 4 + i * (TEXT_ROWS + 4), RIGHT}, ENDING, inks[i],
                     line->name);
    }
}
