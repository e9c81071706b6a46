/* The forms that convolution algorithms want weights in, and give their gradients in. */
#ifndef CONVAE_OPS_WEIGHT_FORMS_H
#define CONVAE_OPS_WEIGHT_FORMS_H

#include "ops/convolution.h"
#include "ops/team.h"

enum form_kind {
    FORM_PLAIN,          /* As the network holds them. */
    FORM_BY_MAP,         /* Transposed: one row per map. */
    FORM_ABREAST,        /* A wider kernel that gives `abreast` neighbouring pixels at once. */
    FORM_POINTS,         /* One matrix per Winograd point, for tiles of `rows` by `columns`. */
    FORM_POINTS_BY_MAP,  /* The same, transposed. */
    FORM_POINTS_ABREAST, /* The points of the kernel for `abreast` pixels. It has no gradient. */
};

struct form {
    enum form_kind kind;
    size_t rows, columns, abreast;
};

static inline bool form_equal(struct form a, struct form b)
{
    return a.kind == b.kind && a.rows == b.rows && a.columns == b.columns && a.abreast == b.abreast;
}

/* The convolution whose plain weights are those of FORM_ABREAST. Rows of maps are rounded up. */
struct convolution convolution_abreast(const struct convolution *convolution, size_t abreast);

/* Between the rows of the form's matrices. */
size_t form_stride(const struct convolution *convolution, struct form form);

/* A whole number of cache lines. */
size_t form_floats(const struct convolution *convolution, struct form form);

/* What form_prepare or form_fold takes: scratch for each worker, and time. */
size_t form_scratch(const struct convolution *convolution, struct form form);
double form_cycles(const struct convolution *convolution, struct form form);

/* Writes plain weights in another form. The padding of `formed` must be zero, and stays so. */
void form_prepare(const struct team *team, const struct convolution *convolution, struct form form,
                  const float *plain, float *formed);

/* The transpose of that: turns a gradient by formed weights into one by the plain weights. */
void form_fold(const struct team *team, const struct convolution *convolution, struct form form,
               const float *formed, float *plain);

#endif
