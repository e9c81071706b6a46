/* Learning curves: recording a run's progress, and drawing it. */
#include "core/context.h"
#include "core/memory.h"
#include "core/sized.h"
#include "core/sizes.h"
#include "tasks/drawings.h"
#include "tasks/plot.h"

#include <convae/curve.h>
#include <math.h>
#include <stdio.h>

enum {
    POINTS = 128, /* The most in a line. A full one keeps every second point, and slows down. */
    MOST_STAGES = 4096,
    PLOTS_ACROSS = 2,
};

/* Each point is the mean of `stride` values, but for the last. */
struct series {
    struct point points[POINTS];
    double weights[POINTS];
    size_t count, stride;
    size_t in_last; /* The values that the last point has so far. */
};

struct chart {
    struct series training, validation, error;
};

struct convae_curve {
    convae_context *context;
    struct chart *charts; /* One for each stage, or one for a run that has none. */
    uint32_t stages;
    convae_progress latest;
    uint64_t samples_before_epoch;
    bool joined_epoch_late; /* As after resuming, so that those samples are not known. */
};

convae_status convae_curve_new(convae_context *context, convae_curve **curve)
{
    REQUIRE(context);
    REQUIRE(curve);
    convae_curve *made = memory_new(context, 1, sizeof *made);
    if (!made)
        return CONVAE_ERROR_MEMORY;
    made->context = context_retain(context);
    *curve = made;
    return CONVAE_OK;
}

void convae_curve_free(convae_curve *curve)
{
    if (!curve)
        return;
    convae_context *context = curve->context;
    memory_free(context, curve->charts);
    memory_free(context, curve);
    convae_context_free(context);
}

static void merge_into(struct series *series, size_t index, struct point point, double weight)
{
    struct point *mean = &series->points[index];
    const double share = weight / (series->weights[index] += weight);
    *mean = (struct point){mean->x + share * (point.x - mean->x),
                           mean->y + share * (point.y - mean->y)};
}

static void halve(struct series *series)
{
    series->count /= 2;
    series->stride *= 2;
    for (size_t i = 0; i < series->count; i++) {
        series->points[i] = series->points[2 * i];
        series->weights[i] = series->weights[2 * i];
        merge_into(series, i, series->points[2 * i + 1], series->weights[2 * i + 1]);
    }
}

static void series_add(struct series *series, struct point point, double weight)
{
    if (!isfinite(point.y))
        return;
    if (series->in_last < series->stride) {
        merge_into(series, series->count - 1, point, weight);
        series->in_last++;
        return;
    }
    if (series->count == POINTS)
        halve(series);
    series->stride = size_max(series->stride, 1);
    series->points[series->count] = point;
    series->weights[series->count++] = weight;
    series->in_last = 1;
}

static convae_status check_follows(const convae_curve *curve, const convae_progress *now)
{
    if (now->stages > MOST_STAGES || now->stage > now->stages ||
        (now->stages > 0) != (now->stage > 0) || now->samples == 0 || now->steps == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "that is no report of a run's progress");
    const convae_progress *latest = &curve->latest;
    const bool later = now->stage == latest->stage
                           ? now->samples > latest->samples && now->epoch >= latest->epoch
                           : now->stage > latest->stage;
    if (curve->charts && (now->stages != curve->stages || !later))
        return FAIL(CONVAE_ERROR_STATE, "a curve records one run, in order");
    return CONVAE_OK;
}

/* A report has the mean loss of its epoch so far, from which that since the last report follows. */
static double recent_loss(convae_curve *curve, const convae_progress *now)
{
    const convae_progress *latest = &curve->latest;
    if (now->epoch != latest->epoch) {
        curve->samples_before_epoch = latest->samples;
        curve->joined_epoch_late = now->epoch > latest->epoch + 1;
    }
    if (curve->joined_epoch_late)
        return now->loss;
    const double before = (double)(latest->samples - curve->samples_before_epoch);
    const double since = (double)(now->samples - latest->samples);
    return (now->loss * (before + since) - latest->loss * before) / since;
}

convae_status convae_curve_add(convae_curve *curve, const convae_progress *progress)
{
    REQUIRE(curve);
    REQUIRE(progress);
    convae_progress now;
    TRY(sized_read(&now, sizeof now, progress));
    if (now.steps == 0 && now.seconds > 0)
        return CONVAE_OK; /* The run is only being timed. */
    TRY(check_follows(curve, &now));
    if (!curve->charts)
        curve->charts = memory_new(curve->context, size_max(now.stages, 1), sizeof *curve->charts);
    if (!curve->charts)
        return CONVAE_ERROR_MEMORY;
    curve->stages = now.stages;
    if (now.stage != curve->latest.stage)
        curve->latest = (convae_progress){};

    struct chart *chart = &curve->charts[size_max(now.stage, 1) - 1];
    const double loss = recent_loss(curve, &now);
    const uint64_t from = curve->joined_epoch_late ? now.step : curve->latest.step;
    series_add(&chart->training, (struct point){(double)(from + now.step) / 2, loss},
               (double)(now.samples - curve->latest.samples));
    if (now.epoch_ended) {
        series_add(&chart->validation, (struct point){(double)now.step, now.validation_loss}, 1);
        series_add(&chart->error, (struct point){(double)now.step, now.validation_error_percent},
                   1);
    }
    curve->latest = now;
    return CONVAE_OK;
}

static struct plot_line line_of(const struct series *series, const char *name, bool marked)
{
    return (struct plot_line){series->count > 0 ? name : nullptr, series->points, series->count,
                              marked};
}

static struct place corner_of(size_t plot)
{
    return (struct place){plot / PLOTS_ACROSS * PLOT_ROWS, plot % PLOTS_ACROSS * PLOT_COLUMNS};
}

static void draw_losses(const convae_curve *curve, size_t index, const struct picture *picture)
{
    char title[32] = "loss";
    if (curve->stages > 0)
        (void)snprintf(title, sizeof title, "loss of stage %zu", index + 1);
    const struct chart *chart = &curve->charts[index];
    const struct plot plot = {title,
                              "step",
                              true,
                              {line_of(&chart->training, "training", false),
                               line_of(&chart->validation, "validation", true)}};
    plot_draw(curve->context, &plot, picture, corner_of(index));
}

convae_status curve_draw(const convae_curve *curve, struct destination to)
{
    if (!curve->charts)
        return FAIL(CONVAE_ERROR_STATE, "the curve has recorded nothing yet");
    const size_t charts = size_max(curve->latest.stage, 1);
    const bool has_errors = curve->charts->error.count > 0;
    const size_t plots = charts + has_errors;
    struct picture picture;
    TRY(picture_init(&picture, curve->context, 3, divide_up(plots, PLOTS_ACROSS) * PLOT_ROWS,
                     size_min(plots, PLOTS_ACROSS) * PLOT_COLUMNS));
    for (size_t i = 0; i < charts; i++)
        draw_losses(curve, i, &picture);
    if (has_errors) {
        const struct plot plot = {"validation error, %",
                                  "step",
                                  true,
                                  {[1] = line_of(&curve->charts->error, nullptr, true)}};
        plot_draw(curve->context, &plot, &picture, corner_of(charts));
    }
    return picture_finish(curve->context, &picture, to);
}

convae_status convae_curve_draw(const convae_curve *curve, const char *path)
{
    REQUIRE(curve);
    REQUIRE(path);
    return curve_draw(curve, (struct destination){.path = path});
}
