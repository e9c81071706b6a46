/* Shows how training goes: a bar on a terminal, plain lines elsewhere. */
#include "progress.h"

#include "output.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_COLUMNS = 80,
    NARROWEST_BAR = 5,
    WIDEST_BAR = 30,
    /* Plain lines come at the ends of epochs, but neither flood a log nor fall silent. */
    LEAST_SECONDS_APART = 1,
    MOST_SECONDS_APART = 10,
};

struct line {
    char text[256];
};

[[gnu::format(printf, 2, 3)]]
static void append(struct line *line, const char *format, ...)
{
    const size_t length = strlen(line->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line->text + length, sizeof line->text - length, format, arguments);
    va_end(arguments);
}

static void append_place(struct line *line, const convae_progress *now)
{
    if (now->stages)
        append(line, "stage %" PRIu32 "/%" PRIu32 "  ", now->stage, now->stages);
    append(line, "epoch %" PRIu32, now->epoch);
    if (now->epochs)
        append(line, "/%" PRIu32, now->epochs);
}

static void append_pace(struct line *line, const struct progress *progress)
{
    const convae_progress *now = &progress->latest, *origin = &progress->origin;
    const double seconds = now->seconds - origin->seconds;
    if (now->step <= origin->step || seconds <= 0)
        return;
    append(line, "  %.0f samples/s", (double)(now->samples - origin->samples) / seconds);
    if (now->steps <= now->step)
        return;
    const double step_seconds = seconds / (double)(now->step - origin->step);
    const double left = ceil(step_seconds * (double)(now->steps - now->step));
    append(line, "  %.0f:%02.0f left", floor(left / 60), fmod(left, 60));
}

static void print_plain_line(const struct progress *progress)
{
    const convae_progress *now = &progress->latest;
    struct line line = {""};
    append_place(&line, now);
    append(&line, "  loss %.4g", now->loss);
    if (isfinite(now->validation_error_percent))
        append(&line, "  validation error %.2f%%", now->validation_error_percent);
    else if (isfinite(now->validation_loss))
        append(&line, "  validation loss %.4g", now->validation_loss);
    if (!progress->on_terminal)
        append_pace(&line, progress);
    remark("%s", line.text);
}

static int terminal_columns(void)
{
    struct winsize size;
    const bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return known ? size.ws_col : USUAL_COLUMNS;
}

static void draw_bar(const struct progress *progress)
{
    const convae_progress *now = &progress->latest;
    const double share = now->steps ? (double)now->step / (double)now->steps : 0;
    struct line line = {""}, figures = {""};
    append_place(&line, now);
    append(&figures, " %3.0f%%", floor(100 * share));
    append_pace(&figures, progress);

    /* A line that reached the last column would wrap, and could not be redrawn. */
    const int columns = terminal_columns() - 1;
    const int room = columns - (int)(strlen(line.text) + strlen(" []") + strlen(figures.text));
    const int width = room < WIDEST_BAR ? room : WIDEST_BAR;
    if (width >= NARROWEST_BAR) {
        append(&line, " [");
        for (int i = 0; i < width; i++)
            append(&line, "%c", i + 1 <= share * width ? '#' : '.');
        append(&line, "]");
    }
    append(&line, "%s", figures.text);
    if ((size_t)columns < sizeof line.text)
        line.text[columns] = '\0';
    status_show(line.text);
}

void progress_begin(struct progress *progress)
{
    const char *terminal = getenv("TERM");
    *progress = (struct progress){
        .latest = {.loss = NAN, .validation_loss = NAN, .validation_error_percent = NAN},
        .on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
    };
}

void progress_report(struct progress *progress, const convae_progress *now)
{
    if (now->steps == 0) {
        if (progress->on_terminal)
            status_show("getting ready");
        return;
    }
    const double time = clock_seconds();
    if (!progress->origin.size || now->stage != progress->origin.stage) {
        progress->origin = *now;
        progress->last_line = time;
    }
    progress->latest = *now;

    const double silence = time - progress->last_line;
    const bool epoch_is_news = now->step == now->steps || silence >= LEAST_SECONDS_APART;
    if (now->epoch_ended ? epoch_is_news
                         : silence >= MOST_SECONDS_APART && !progress->on_terminal) {
        print_plain_line(progress);
        progress->last_line = time;
    }
    if (progress->on_terminal)
        draw_bar(progress);
}
