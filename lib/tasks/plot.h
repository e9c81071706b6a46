/* Line charts. */
#ifndef CONVAE_TASKS_PLOT_H
#define CONVAE_TASKS_PLOT_H

#include "tasks/picture.h"

enum {
    PLOT_ROWS = 300,
    PLOT_COLUMNS = 440,
    PLOT_LINES = 2,
};

struct point {
    double x, y; /* One that is not finite is passed over. */
};

struct plot_line {
    const char *name; /* NULL keeps it out of the legend. */
    const struct point *points;
    size_t count;
    bool marked; /* Each point gets a dot, if they are few. */
};

/* The x axis starts at zero. So does the y axis, unless it is logarithmic. */
struct plot {
    const char *title, *x_name;
    bool may_be_logarithmic; /* It is if the values are positive and span a factor of ten. */
    struct plot_line lines[PLOT_LINES];
};

/* Draws into PLOT_ROWS by PLOT_COLUMNS pixels of a colour picture. */
void plot_draw(const convae_context *context, const struct plot *plot,
               const struct picture *picture, struct place corner);

#endif
