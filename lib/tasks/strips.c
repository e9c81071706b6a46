/* Dealing strings into strips, distorting them, and judging what the network makes of each. */
#include "tasks/strips.h"

#include "core/error.h"
#include "core/memory.h"
#include "core/utf8.h"
#include "data/handle.h"

#include <math.h>
#include <string.h>

enum {
    STRIP_STRINGS = 4,
    LOOK_AHEAD = 24, /* For a string that fits what is left of a strip. */
    /* Where a space is a character, a gap between strings must not look like one. */
    WIDE_GAP = 6 * READER_STEP,
};

/* The bounds of distortions. Distances are shares of the line's height. */
constexpr float STRETCH = 0.18F;
constexpr float SHIFT = 0.06F;
constexpr float SCALE = 0.06F;
constexpr float SLANT = 0.14F;
constexpr float WOBBLE = 0.06F;
constexpr float FADE = 0.25F;

static convae_status load_texts(const convae_dataset *data, const struct alphabet *alphabet,
                                struct examples *examples)
{
    size_t total = 0;
    for (size_t i = 0; i < data->count; i++) {
        examples->texts[i].length = utf8_length(convae_dataset_text(data, i));
        examples->longest = size_max(examples->longest, examples->texts[i].length);
        total += examples->texts[i].length;
    }
    uint32_t *symbols = examples->characters =
        memory_new(data->context, total + 1, sizeof *symbols);
    if (!symbols)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < data->count; i++) {
        const char *text = convae_dataset_text(data, i);
        if (!alphabet_encode(alphabet, text, symbols))
            return dataset_locate(data, i,
                                  FAIL(CONVAE_ERROR_ARGUMENT,
                                       "its text \"%s\" has a character that the reader lacks",
                                       utf8_quote_all(text).text));
        if (examples->texts[i].length > TEXT_LENGTH_LIMIT)
            return dataset_locate(data, i,
                                  FAIL(CONVAE_ERROR_LIMIT,
                                       "its text is past the limit of %d characters",
                                       TEXT_LENGTH_LIMIT));
        examples->texts[i].symbols = symbols;
        symbols += examples->texts[i].length;
    }
    return CONVAE_OK;
}

convae_status examples_load(const convae_dataset *data, const struct reader_settings *settings,
                            struct examples *examples)
{
    *examples = (struct examples){
        .count = data->count,
        .lines = memory_new(data->context, data->count, sizeof *examples->lines),
        .texts = memory_new(data->context, data->count, sizeof *examples->texts),
        .symbols = utf8_length(settings->alphabet) + 1,
        .gap = strchr(settings->alphabet, ' ') ? WIDE_GAP : READER_STEP,
    };
    if (!examples->lines || !examples->texts)
        return CONVAE_ERROR_MEMORY;
    struct alphabet alphabet = {};
    convae_status status = alphabet_init(data->context, settings->alphabet, &alphabet);
    if (status == CONVAE_OK)
        status = load_texts(data, &alphabet, examples);
    alphabet_free(data->context, &alphabet);
    for (size_t i = 0; status == CONVAE_OK && i < data->count; i++)
        status = line_make(data, i, settings->format, &examples->lines[i]);
    return status;
}

void examples_free(const convae_context *context, const struct examples *examples)
{
    lines_free(context, examples->lines, examples->count);
    memory_free(context, examples->texts);
    memory_free(context, examples->characters);
}

/* Whole positions, and enough for a path: one for each character, and a blank between doubles. */
static size_t placed_columns(const struct examples *examples, size_t example, float stretch)
{
    const struct spelling text = examples->texts[example];
    size_t positions = text.length;
    for (size_t i = 1; i < text.length; i++)
        positions += text.symbols[i] == text.symbols[i - 1];
    const size_t columns = (size_t)((float)examples->lines[example].columns * stretch);
    return READER_STEP * size_max(divide_up(columns, READER_STEP), positions);
}

static bool warps(const struct strips *strips)
{
    return strips->augment != CONVAE_AUGMENT_NONE && strips->augment != CONVAE_AUGMENT_SHIFT;
}

convae_status strips_init(struct strips *strips, const convae_context *context,
                          const struct examples *examples, const convae_train_options *options,
                          size_t batch)
{
    if (examples->count == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "there are no strings to train on");
    size_t widest = 0, total = 0;
    for (size_t i = 0; i < examples->count; i++) {
        widest = size_max(widest, placed_columns(examples, i, 1 + STRETCH) + READER_STEP);
        total += placed_columns(examples, i, 1) + examples->gap;
    }
    const size_t mean = divide_up(total, examples->count);
    const size_t columns = size_max(widest, size_min(batch, STRIP_STRINGS) * mean);
    *strips = (struct strips){
        .examples = examples,
        .augment = (convae_augment)options->augment,
        .count = size_max((batch * mean + columns / 2) / columns, 1),
        .rows = examples->lines[0].rows,
        .columns = round_up(columns, 4 * READER_STEP),
        .random = {options->seed},
        .order = memory_new(context, examples->count, sizeof *strips->order),
        .next = examples->count,
    };
    strips->strings = (double)(strips->count * columns) / (double)mean;
    strips->starts = memory_new(context, strips->count + 1, sizeof *strips->starts);
    strips->placements = memory_new(context, strips->count * (strips->columns / LINE_SIDE),
                                    sizeof *strips->placements);
    if (!strips->order || !strips->starts || !strips->placements)
        return CONVAE_ERROR_MEMORY;
    for (uint32_t i = 0; i < examples->count; i++)
        strips->order[i] = i;
    return CONVAE_OK;
}

void strips_free(const convae_context *context, const struct strips *strips)
{
    memory_free(context, strips->order);
    memory_free(context, strips->starts);
    memory_free(context, strips->placements);
}

void strips_keep(struct ledger *ledger, struct strips *strips)
{
    const size_t count = strips->examples->count;
    ledger_enter(ledger, "strips");
    ledger_indices(ledger, "order", strips->order, count, count);
    strips->next = ledger_count(ledger, "next", strips->next, count);
    strips->random.state = ledger_count(ledger, "random", strips->random.state, UINT64_MAX);
}

/* Takes the first of the coming strings that fits from column `first` on. False if none does. */
static bool place_next(struct strips *strips, size_t first, struct placement *placement)
{
    const size_t count = strips->examples->count;
    if (strips->next == count) {
        random_shuffle(&strips->random, strips->order, count);
        strips->next = 0;
    }
    const float stretch =
        warps(strips) ? 1 + random_between(&strips->random, -STRETCH, STRETCH) : 1;
    for (size_t at = strips->next; at < size_min(strips->next + LOOK_AHEAD, count); at++) {
        const uint32_t example = strips->order[at];
        const size_t columns = placed_columns(strips->examples, example, stretch);
        if (first + columns > strips->columns)
            continue;
        strips->order[at] = strips->order[strips->next];
        strips->order[strips->next++] = example;
        *placement = (struct placement){example, first, columns, random_bits(&strips->random), 0};
        return true;
    }
    return false;
}

size_t strips_deal(struct strips *strips)
{
    size_t placed = 0;
    for (size_t strip = 0; strip < strips->count; strip++) {
        for (size_t first = 0; place_next(strips, first, &strips->placements[placed]); placed++)
            first += strips->placements[placed].columns + strips->examples->gap;
        strips->starts[strip + 1] = placed;
    }
    return placed;
}

/* How far the top and the bottom of a column are moved, in pixels. */
struct knot {
    float top_across, top_down, bottom_across, bottom_down;
};

static float draw(struct random *random, float bound)
{
    return random_between(random, -bound, bound);
}

static struct knot wobble(struct knot knot, struct random *random, float bound)
{
    knot.top_across += draw(random, bound);
    knot.top_down += draw(random, bound);
    knot.bottom_across += draw(random, bound);
    knot.bottom_down += draw(random, bound);
    return knot;
}

static float blend(float from, float to, float share)
{
    return from + (to - from) * share;
}

static inline float ink_or_paper(const struct line *line, size_t row, size_t column)
{
    return row < line->rows && column < line->columns ? line_ink(line, row, column) : 0;
}

static inline float ink_between(const struct line *line, float y, float x)
{
    const float top = floorf(y), left = floorf(x);
    const size_t row = (size_t)(ptrdiff_t)top, column = (size_t)(ptrdiff_t)left;
    const float above =
        blend(ink_or_paper(line, row, column), ink_or_paper(line, row, column + 1), x - left);
    const float below = blend(ink_or_paper(line, row + 1, column),
                              ink_or_paper(line, row + 1, column + 1), x - left);
    return blend(above, below, y - top);
}

/* The whole string is shifted, scaled and slanted. Knots along it then bend each part its own way.
 */
static void paint(const struct strips *strips, const struct placement *placement, float *strip)
{
    const struct line *line = &strips->examples->lines[placement->example];
    struct random random = {placement->seed};
    const float rows = (float)line->rows, reach = warps(strips) ? rows : 0;
    const float shift = strips->augment == CONVAE_AUGMENT_NONE ? 0 : SHIFT * rows;
    const float down = draw(&random, shift), across = draw(&random, shift);
    const float scale = draw(&random, SCALE * reach), slant = draw(&random, SLANT * reach);
    const float gain = 1 + (warps(strips) ? draw(&random, FADE) : 0);
    const struct knot whole = {across + slant, down - scale, across - slant, down + scale};
    const float zoom = warps(strips) || placement->columns >= line->columns + READER_STEP
                           ? (float)line->columns / (float)placement->columns
                           : 1;

    const size_t spacing = 2 * line->rows / 3;
    struct knot left = whole, right = wobble(whole, &random, WOBBLE * reach);
    for (size_t column = 0; column < placement->columns; column++) {
        if (column % spacing == 0) {
            left = right;
            right = wobble(whole, &random, WOBBLE * reach);
        }
        const float share = (float)(column % spacing) / (float)spacing;
        const float middle = ((float)column + 0.5F) * zoom - 0.5F;
        const float top_x = middle + blend(left.top_across, right.top_across, share);
        const float bottom_x = middle + blend(left.bottom_across, right.bottom_across, share);
        const float top_y = blend(left.top_down, right.top_down, share);
        const float bottom_y = rows + blend(left.bottom_down, right.bottom_down, share);
        for (size_t row = 0; row < line->rows; row++) {
            const float depth = (float)row / rows;
            strip[row * strips->columns + placement->first + column] =
                gain *
                ink_between(line, blend(top_y, bottom_y, depth), blend(top_x, bottom_x, depth));
        }
    }
}

static void load(void *state, const struct slice *slice, float *inputs)
{
    const struct strips *strips = state;
    const size_t pixels = strips->rows * strips->columns;
    memset(inputs, 0, slice->count * pixels * sizeof *inputs);
    for (size_t strip = slice->first; strip < slice->first + slice->count; strip++) {
        for (size_t i = strips->starts[strip]; i < strips->starts[strip + 1]; i++)
            paint(strips, &strips->placements[i], inputs + (strip - slice->first) * pixels);
    }
}

static void judge(void *state, const struct slice *slice, const float *outputs,
                  [[maybe_unused]] const float *targets, float *gradients)
{
    const struct strips *strips = state;
    const size_t symbols = strips->examples->symbols;
    const size_t positions = strips->columns / READER_STEP;
    memset(gradients, 0, slice->count * positions * symbols * sizeof *gradients);
    for (size_t strip = slice->first; strip < slice->first + slice->count; strip++) {
        for (size_t i = strips->starts[strip]; i < strips->starts[strip + 1]; i++) {
            struct placement *placement = &strips->placements[i];
            const size_t at =
                ((strip - slice->first) * positions + placement->first / READER_STEP) * symbols;
            const struct lattice lattice =
                lattice_of_positions(placement->columns / READER_STEP, symbols, outputs + at);
            placement->loss =
                lattice_loss(&lattice, strips->examples->texts[placement->example], slice->scratch,
                             (float)(1 / strips->strings), gradients + at);
        }
    }
}

struct plan_hooks strips_hooks(struct strips *strips)
{
    return (struct plan_hooks){load, strips, judge, strips};
}

size_t strips_scratch(const struct strips *strips)
{
    const size_t cuts = strips->columns / READER_STEP + 1;
    return lattice_scratch_bytes(cuts, strips->examples->symbols, strips->examples->longest) /
           sizeof(float);
}

double strips_loss(const struct strips *strips)
{
    double sum = 0;
    for (size_t i = 0; i < strips->starts[strips->count]; i++)
        sum += strips->placements[i].loss;
    return sum;
}
