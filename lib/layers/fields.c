/* The table of layer options, with their defaults and ranges. */
#include "layers/fields.h"

#include "core/utf8.h"
#include "layers/layer.h"

#include <math.h>
#include <string.h>

#define PLACE(member)                                                                              \
    offsetof(convae_layer_options, member), sizeof(((convae_layer_options *)nullptr)->member)
#define POINTER_PLACE(member) offsetof(convae_layer_options, member), sizeof(void *)

constexpr uint32_t UNITS_LIMIT = SAMPLE_VALUES_LIMIT;
constexpr float DEFAULT_SLOPE = 0.01F;
constexpr float DEFAULT_EPSILON = 1e-5F;

const struct field layer_fields[FIELD_COUNT] = {
    [FIELD_UNITS] = {"count", "COUNT", TYPE_COUNT, PLACE(units), 1, UNITS_LIMIT},
    [FIELD_WINDOW] = {"size", "SIZE", TYPE_PAIR, PLACE(window), 1, SIDE_LIMIT},
    [FIELD_SHAPE] = {"shape", "CxHxW", TYPE_SHAPE, PLACE(shape), 0, 0},
    [FIELD_AMOUNT] = {"amount", "AMOUNT", TYPE_NUMBER, PLACE(amount), 0, 0},
    [FIELD_SOURCE] = {"source", "NAME", TYPE_NAME, POINTER_PLACE(source), 0, 0},
    [FIELD_STRIDE] = {"stride", "", TYPE_PAIR, PLACE(stride), 1, SIDE_LIMIT},
    [FIELD_PAD] = {"pad", "", TYPE_PAIR, PLACE(pad), 0, SIDE_LIMIT},
    [FIELD_DILATION] = {"dilation", "", TYPE_PAIR, PLACE(dilation), 1, SIDE_LIMIT},
    [FIELD_GROUPS] = {"groups", "", TYPE_COUNT, PLACE(groups), 1, UNITS_LIMIT},
    [FIELD_EXTRA] = {"extra", "", TYPE_PAIR, PLACE(extra), 0, SIDE_LIMIT},
    [FIELD_BIAS] = {"bias", "no", TYPE_NEGATED_FLAG, PLACE(no_bias), 0, 0},
    [FIELD_TABLE] = {"table", "", TYPE_TABLE, POINTER_PLACE(table), 0, 0},
    [FIELD_TRAINED] = {"trained", "yes", TYPE_FLAG, PLACE(trained), 0, 0},
    [FIELD_BEFORE] = {"before", "", TYPE_PAIR, PLACE(before), 0, SIDE_LIMIT},
    [FIELD_AFTER] = {"after", "", TYPE_PAIR, PLACE(after), 0, SIDE_LIMIT},
    [FIELD_BORDER] = {"border", "constant|reflect|edge|wrap", TYPE_CHOICE, PLACE(border), 0, 0},
    [FIELD_VALUE] = {"value", "", TYPE_NUMBER, PLACE(value), 0, 0},
    [FIELD_SAMPLING] = {"sampling", "linear|floor|ceil|round-down|round-up", TYPE_CHOICE,
                        PLACE(sampling), 0, 0},
    [FIELD_ALIGN] = {"align", "edges|corners|origin", TYPE_CHOICE, PLACE(align), 0, 0},
    [FIELD_EPSILON] = {"epsilon", "", TYPE_NUMBER, PLACE(epsilon), 0, 0},
    [FIELD_NAME] = {"name", "", TYPE_NAME, POINTER_PLACE(name), 0, 0},
};

const char *field_key(const struct layer_kind *kind, enum field_id id)
{
    const char *source_key = kind->tied ? kind->tied->source_key : kind->source_key;
    return id == FIELD_SOURCE && source_key ? source_key : layer_fields[id].key;
}

struct word field_choice(enum field_id id, uint32_t choice)
{
    const char *word = layer_fields[id].placeholder;
    for (; choice > 0 && *word; choice--) {
        word += strcspn(word, "|");
        word += *word == '|';
    }
    return (struct word){word, strcspn(word, "|")};
}

unsigned fields_of(const struct layer_kind *kind)
{
    return kind->required | kind->optional | FIELD(NAME);
}

unsigned options_differences(const convae_layer_options *a, const convae_layer_options *b)
{
    unsigned differences = 0;
    for (enum field_id id = 0; id < FIELD_COUNT; id++) {
        if (memcmp(field_value(a, id), field_value(b, id), layer_fields[id].bytes) != 0)
            differences |= 1U << id;
    }
    return differences;
}

unsigned options_given(const struct layer_kind *kind, const convae_layer_options *options)
{
    const convae_layer_options unset = {};
    return options_differences(options, &unset) | (kind->required & FIELD(AMOUNT));
}

void options_fill_defaults(const struct layer_kind *kind, unsigned given,
                           convae_layer_options *options)
{
    const unsigned missing = kind->optional & ~given;
    for (size_t side = 0; side < 2; side++) {
        if (missing & FIELD(STRIDE))
            options->stride[side] = kind->role == ROLE_LINEAR ? 1 : options->window[side];
        if (missing & FIELD(DILATION))
            options->dilation[side] = 1;
    }
    if (missing & FIELD(GROUPS))
        options->groups = 1;
    if (missing & FIELD(AMOUNT))
        options->amount = DEFAULT_SLOPE;
    if (missing & FIELD(EPSILON))
        options->epsilon = DEFAULT_EPSILON;
}

static convae_status check_counts(const struct field *field, const uint32_t *counts)
{
    for (size_t i = 0; i < field->bytes / sizeof *counts; i++) {
        if (counts[i] < field->least)
            return FAIL(CONVAE_ERROR_ARGUMENT, "the %s must be at least %u, not %u", field->key,
                        field->least, counts[i]);
        if (counts[i] > field->most)
            return FAIL(CONVAE_ERROR_LIMIT, "the %s, %u, is past the limit of %u", field->key,
                        counts[i], field->most);
    }
    return CONVAE_OK;
}

convae_status name_check(const char *name)
{
    const size_t length = strlen(name);
    if (length == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "a name cannot be empty");
    if (length > NAME_BYTES_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "a name of %zu bytes is past the limit of %d", length,
                    NAME_BYTES_LIMIT);
    for (const char *at = name; *at; at += utf8_printable_bytes(at)) {
        if (utf8_printable_bytes(at) == 0 || utf8_space_bytes(at) > 0 || strchr("=;#,", *at))
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "the name '%s' must be printable UTF-8, without spaces or any of = ; # ,",
                        utf8_quote(name, length).text);
    }
    return CONVAE_OK;
}

static convae_status check_number(enum field_id id, float number)
{
    if (id == FIELD_AMOUNT && !(isfinite(number) && number >= 0))
        return FAIL(CONVAE_ERROR_ARGUMENT, "a slope, rate or sigma must be 0 or more");
    if (id == FIELD_EPSILON && !(isnormal(number) && number > 0))
        return FAIL(CONVAE_ERROR_ARGUMENT, "the epsilon must be above 0");
    if (!isfinite(number))
        return FAIL(CONVAE_ERROR_ARGUMENT, "the %s must be finite", layer_fields[id].key);
    return CONVAE_OK;
}

static convae_status check_field(const convae_layer_options *options, enum field_id id)
{
    const void *value = field_value(options, id);
    switch (layer_fields[id].type) {
    case TYPE_COUNT:
    case TYPE_PAIR:
        return check_counts(&layer_fields[id], value);
    case TYPE_NUMBER:
        return check_number(id, *(const float *)value);
    case TYPE_CHOICE:
        if (field_choice(id, *(const uint32_t *)value).length == 0)
            return FAIL(CONVAE_ERROR_ARGUMENT, "there is no %s number %u", layer_fields[id].key,
                        *(const uint32_t *)value);
        return CONVAE_OK;
    case TYPE_NAME:
        return name_check(*(const char *const *)value);
    default:
        return CONVAE_OK;
    }
}

convae_status options_complete(const struct layer_kind **kind, unsigned given,
                               convae_layer_options *options)
{
    const bool tied = (*kind)->tied && (given & FIELD(SOURCE));
    const struct layer_kind *chosen = tied ? (*kind)->tied : *kind;
    for (enum field_id id = 0; id < FIELD_COUNT; id++) {
        if (fields_have(given & ~fields_of(chosen), id))
            return FAIL(CONVAE_ERROR_ARGUMENT, "%s%s takes no %s", tied ? "a tied " : "",
                        chosen->word, field_key(chosen, id));
        if (fields_have(chosen->required & ~given, id))
            return FAIL(CONVAE_ERROR_ARGUMENT, "%s lacks its %s%s", chosen->word,
                        field_key(chosen, id), id == FIELD_SOURCE ? "=NAME" : "");
        if (fields_have(given, id))
            TRY(check_field(options, id));
    }
    options_fill_defaults(chosen, given, options);
    options->no_bias = options->no_bias != 0;
    options->trained = options->trained != 0;
    *kind = chosen;
    return chosen->check ? chosen->check(options) : CONVAE_OK;
}
