/* A curve records the progress of a run, to draw it. base.h has the rules of all calls. */
#ifndef CONVAE_CURVE_H
#define CONVAE_CURVE_H

#include <convae/trainer.h>

CONVAE_BEGIN_DECLS

typedef struct convae_curve convae_curve;

CONVAE_API convae_status convae_curve_new(convae_context *context, convae_curve **curve);

CONVAE_API void convae_curve_free(convae_curve *curve);

/* Records one report of the progress callback. However long the run, a curve stays small. */
CONVAE_API convae_status convae_curve_add(convae_curve *curve, const convae_progress *progress);

/* Draws the losses and the validation error against the step as a PNG file, stage by stage. */
CONVAE_API convae_status convae_curve_draw(const convae_curve *curve, const char *path);

CONVAE_END_DECLS

#endif
