/* Finding an image's paper, and the contrast of its ink. */
#include "core/random.h"
#include "data/background.h"
#include "tasks/ink.h"

#include <math.h>

enum {
    PROBES = 512, /* The pixels that the paper is judged by. */
    PAPER_FITS = 3,
};

/* Anything fainter is taken for blank paper. */
constexpr float LEAST_CONTRAST = 0.01F;

/* Light that falls unevenly makes the paper a slope. */
struct paper {
    float level, per_row, per_column;
    float grain; /* The median distance of a pixel from it. */
};

struct probe {
    float row, column, value;
};

static float above_paper(const struct paper *paper, struct probe probe)
{
    return probe.value - paper->level - paper->per_row * probe.row -
           paper->per_column * probe.column;
}

static void measure_paper(const struct probe *probes, struct paper *paper)
{
    float values[PROBES];
    for (size_t i = 0; i < PROBES; i++)
        values[i] = above_paper(paper, probes[i]);
    paper->level += select_rank(values, PROBES, PROBES / 2);
    for (size_t i = 0; i < PROBES; i++)
        values[i] = fabsf(above_paper(paper, probes[i]));
    paper->grain = select_rank(values, PROBES, PROBES / 2);
}

/* Least squares along each axis, on the probes that are near the paper as it stands. */
static void tilt_paper(const struct probe *probes, struct paper *paper)
{
    double count = 0, value = 0, sums[2] = {}, squares[2] = {}, products[2] = {};
    for (size_t i = 0; i < PROBES; i++) {
        const double rest = above_paper(paper, probes[i]);
        const double place[2] = {probes[i].row, probes[i].column};
        if (fabs(rest) > 2 * paper->grain)
            continue;
        count++;
        value += rest;
        for (size_t axis = 0; axis < 2; axis++) {
            sums[axis] += place[axis];
            squares[axis] += place[axis] * place[axis];
            products[axis] += place[axis] * rest;
        }
    }
    float *const slopes[2] = {&paper->per_row, &paper->per_column};
    for (size_t axis = 0; axis < 2; axis++)
        *slopes[axis] += (float)((products[axis] - sums[axis] * value / count) /
                                 (squares[axis] - sums[axis] * sums[axis] / count + 1));
}

/* Most of an image is paper. */
static struct paper find_paper(struct plane image)
{
    struct probe probes[PROBES];
    struct random random = {};
    for (size_t i = 0; i < PROBES; i++) {
        const size_t row = random_below(&random, image.rows);
        const size_t column = i * image.columns / PROBES;
        probes[i] =
            (struct probe){(float)row, (float)column, image.values[row * image.columns + column]};
    }
    struct paper paper = {};
    measure_paper(probes, &paper);
    for (size_t fit = 0; fit < PAPER_FITS && paper.grain > 0; fit++) {
        tilt_paper(probes, &paper);
        measure_paper(probes, &paper);
    }
    return paper;
}

/* How far full ink lies from paper at 0. It is on the side where values stray farthest. */
static float find_contrast(struct plane image)
{
    float lowest = 0, highest = 0;
    double skew = 0;
    for (size_t row = 0; row < image.rows; row++) {
        for (size_t column = 0; column < image.columns; column++) {
            const float value = smoothed(image, row, column);
            lowest = value < lowest ? value : lowest;
            highest = value > highest ? value : highest;
            skew += (double)value * value * value;
        }
    }
    const float peak = skew < 0 ? lowest : highest;
    if (!(fabsf(peak) >= LEAST_CONTRAST))
        return 1;
    double sum = 0, count = 0;
    for (size_t i = 0; i < image.rows * image.columns; i++) {
        const bool is_ink = image.values[i] / peak > 0.5F;
        sum += is_ink ? image.values[i] : 0;
        count += is_ink;
    }
    return (float)(sum / count);
}

float ink_lift(struct plane image)
{
    const struct paper paper = find_paper(image);
    for (size_t row = 0; row < image.rows; row++) {
        float *values = image.values + row * image.columns;
        for (size_t column = 0; column < image.columns; column++)
            values[column] =
                above_paper(&paper, (struct probe){(float)row, (float)column, values[column]});
    }
    const float gain = 1 / find_contrast(image);
    for (size_t i = 0; i < image.rows * image.columns; i++)
        image.values[i] *= gain;
    return fminf(fmaxf(0.3F, 4 * paper.grain * fabsf(gain)), 0.7F);
}
