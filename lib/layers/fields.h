/* The options of layers, as one table that drives their checking, parsing and printing. */
#ifndef CONVAE_LAYERS_FIELDS_H
#define CONVAE_LAYERS_FIELDS_H

#include "layers/scanner.h"

#include <convae/layer.h>

struct layer_kind;

/* In the order of a printed line. Those before FIELD_SOURCE are written without a key. */
enum field_id {
    FIELD_UNITS,
    FIELD_WINDOW,
    FIELD_SHAPE,
    FIELD_AMOUNT,
    FIELD_SOURCE,
    FIELD_STRIDE,
    FIELD_PAD,
    FIELD_DILATION,
    FIELD_GROUPS,
    FIELD_EXTRA,
    FIELD_BIAS,
    FIELD_TABLE,
    FIELD_TRAINED,
    FIELD_BEFORE,
    FIELD_AFTER,
    FIELD_BORDER,
    FIELD_VALUE,
    FIELD_SAMPLING,
    FIELD_ALIGN,
    FIELD_EPSILON,
    FIELD_NAME,
    FIELD_COUNT,
};

/* The set of one field, as in FIELD(STRIDE) | FIELD(PAD). */
#define FIELD(name) (1U << FIELD_##name)

enum field_type {
    TYPE_COUNT,
    TYPE_PAIR,
    TYPE_SHAPE,
    TYPE_NUMBER,
    TYPE_FLAG,
    TYPE_NEGATED_FLAG,
    TYPE_CHOICE, /* The placeholder lists its words. */
    TYPE_NAME,
    TYPE_TABLE,
};

struct field {
    const char *key;         /* For a field that is written without one, its name in messages. */
    const char *placeholder; /* What stands for its value in a line of usage. */
    enum field_type type;
    size_t offset, bytes; /* In convae_layer_options. */
    uint32_t least, most; /* For counts and pairs. */
};

enum {
    NAME_BYTES_LIMIT = 255
};

/* Of a window, stride, padding or dilation. */
constexpr uint32_t SIDE_LIMIT = 1U << 20;

extern const struct field layer_fields[FIELD_COUNT];

static inline bool fields_have(unsigned fields, enum field_id id)
{
    return (fields >> id) & 1U;
}

static inline const void *field_value(const convae_layer_options *options, enum field_id id)
{
    return (const char *)options + layer_fields[id].offset;
}

const char *field_key(const struct layer_kind *kind, enum field_id id);

/* The word of a choice. Past the last, it is empty. */
struct word field_choice(enum field_id id, uint32_t choice);

/* A name must come back whole from a description, a list with commas and a model's JSON. */
convae_status name_check(const char *name);

/* The fields that a kind must or may have. */
unsigned fields_of(const struct layer_kind *kind);

/* The fields in which two sets of options differ. */
unsigned options_differences(const convae_layer_options *a, const convae_layer_options *b);

/* The fields that are not zero, and a required rate, for which zero is a value like any other. */
unsigned options_given(const struct layer_kind *kind, const convae_layer_options *options);

/* Gives the kind's defaults to the fields that are not among `given`. */
void options_fill_defaults(const struct layer_kind *kind, unsigned given,
                           convae_layer_options *options);

/* Checks the `given` fields and fills in the rest. Given tied=, `kind` becomes the tied kind. */
convae_status options_complete(const struct layer_kind **kind, unsigned given,
                               convae_layer_options *options);

#endif
