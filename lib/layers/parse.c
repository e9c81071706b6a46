/* Reading a layer from its statement, by the table of fields. */
#include "core/memory.h"
#include "layers/kinds.h"
#include "layers/syntax.h"
#include "layers/table.h"

#include <string.h>

/* A layer as far as it has been read. Its options own their names and table. */
struct draft {
    const convae_context *context;
    struct layer layer;
    unsigned given;
};

#define KIND_ADDRESS(name) &name##_kind,
static const struct layer_kind *const kinds[] = {LAYER_KINDS(KIND_ADDRESS)};

/* Fails with the text, which it frees. */
static convae_status fail_with(struct text *text)
{
    char *message = text_finish(text);
    if (!message)
        return CONVAE_ERROR_MEMORY;
    error_set("%s", message);
    memory_free(text->context, message);
    return CONVAE_ERROR_FORMAT;
}

convae_status kind_parse(const convae_context *context, struct scanner *scanner,
                         const struct layer_kind **kind)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        *kind = kinds[i];
        if (scanner_accept(scanner, kinds[i]->word))
            return CONVAE_OK;
    }
    const struct word word = scanner_word(scanner);
    struct text text = {.context = context};
    text_append(&text, "'%s' is no kind of layer; the kinds are",
                utf8_quote(word.start, word.length).text);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        text_append(&text, "%s %s", i ? "," : "", kinds[i]->word);
    return fail_with(&text);
}

convae_status shape_parse(struct scanner *scanner, convae_shape *shape)
{
    struct scanner start = *scanner;
    uint32_t sizes[3] = {};
    const size_t count = scanner_sizes(scanner, sizes);
    if (count == 0 || !sizes[0] || !sizes[count / 2] || !sizes[count - 1])
        return scanner_expected(&start, "a shape such as 1x28x28 (channels, rows, columns)");
    *shape = count == 2 ? (convae_shape){0, sizes[0], sizes[1]}
                        : (convae_shape){sizes[0], sizes[1], sizes[2]};
    return CONVAE_OK;
}

/* Reads one count, or a pair, for which one number may stand. */
static convae_status parse_counts(struct scanner *scanner, size_t wanted, uint32_t *counts)
{
    struct scanner start = *scanner;
    uint32_t sizes[3];
    const size_t count = scanner_sizes(scanner, sizes);
    if (count == 0 || count > wanted)
        return scanner_expected(&start,
                                wanted == 1 ? "a count such as 16" : "a size such as 5 or 3x5");
    counts[0] = sizes[0];
    counts[wanted - 1] = sizes[count - 1];
    return CONVAE_OK;
}

static convae_status parse_number(const convae_context *context, struct scanner *scanner,
                                  float *number)
{
    struct scanner start = *scanner;
    const struct word word = scanner_word(scanner);
    char digits[64] = {};
    if (word.length < sizeof digits)
        memcpy(digits, word.start, word.length);
    if (!digits[0] || !text_to_float(context, digits, number))
        return scanner_expected(&start, "a number such as 0.25");
    return CONVAE_OK;
}

static convae_status parse_flag(struct scanner *scanner, bool negated, uint32_t *flag)
{
    const bool yes = scanner_accept(scanner, "yes") || scanner_accept(scanner, "true");
    *flag = yes != negated;
    if (yes || scanner_accept(scanner, "no") || scanner_accept(scanner, "false"))
        return CONVAE_OK;
    return scanner_expected(scanner, "yes or no");
}

static convae_status parse_choice(struct scanner *scanner, enum field_id id, uint32_t *choice)
{
    struct scanner start = *scanner;
    const struct word word = scanner_word(scanner);
    for (*choice = 0; field_choice(id, *choice).length > 0; ++*choice) {
        const struct word known = field_choice(id, *choice);
        if (word.length == known.length && utf8_starts_alike(word.start, known.start, known.length))
            return CONVAE_OK;
    }
    return scanner_expected(&start, layer_fields[id].placeholder);
}

static convae_status parse_name(const convae_context *context, struct scanner *scanner,
                                const char **name)
{
    struct scanner ahead = *scanner;
    struct word word;
    if (scanner_at_end(scanner) || scanner_key(&ahead, &word))
        return scanner_expected(scanner, "a name");
    word = scanner_word(scanner);
    *name = memory_copy(context, word.start, word.length);
    return *name ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

static convae_status parse_value(struct draft *draft, struct scanner *scanner, enum field_id id)
{
    void *value = (char *)&draft->layer.options + layer_fields[id].offset;
    switch (layer_fields[id].type) {
    case TYPE_COUNT:
        return parse_counts(scanner, 1, value);
    case TYPE_PAIR:
        return parse_counts(scanner, 2, value);
    case TYPE_SHAPE:
        return shape_parse(scanner, value);
    case TYPE_NUMBER:
        return parse_number(draft->context, scanner, value);
    case TYPE_FLAG:
    case TYPE_NEGATED_FLAG:
        return parse_flag(scanner, layer_fields[id].type == TYPE_NEGATED_FLAG, value);
    case TYPE_CHOICE:
        return parse_choice(scanner, id, value);
    case TYPE_NAME:
        return parse_name(draft->context, scanner, value);
    default:
        return table_parse(draft->context, scanner, &draft->layer.options);
    }
}

static convae_status fail_with_usage(const struct draft *draft, struct word word, const char *after)
{
    const struct layer_kind *kind = draft->layer.kind;
    struct text text = {.context = draft->context};
    text_append(&text, "'%s%s' has no place in ", utf8_quote(word.start, word.length).text, after);
    kind_print_usage(kind, &text);
    if (kind->tied) {
        text_append(&text, " or ");
        kind_print_usage(kind->tied, &text);
    }
    return fail_with(&text);
}

/* Finds the field that comes next: the one that its key names, or else the first open one. */
static convae_status find_field(const struct draft *draft, struct scanner *scanner,
                                enum field_id *found)
{
    const struct layer_kind *kind = draft->layer.kind;
    const unsigned fields = fields_of(kind) | (kind->tied ? fields_of(kind->tied) : 0);
    struct word word;
    const bool keyed = scanner_key(scanner, &word);
    for (enum field_id id = 0; id < FIELD_COUNT; id++) {
        const bool given = fields_have(draft->given, id);
        const bool fits =
            id < FIELD_SOURCE ? !keyed && !given : keyed && word_is(word, field_key(kind, id));
        if (!fits || !fields_have(fields, id))
            continue;
        if (given)
            return FAIL(CONVAE_ERROR_FORMAT, "%s= is given twice", field_key(kind, id));
        *found = id;
        return CONVAE_OK;
    }
    return fail_with_usage(draft, word, keyed ? "=" : "");
}

static convae_status parse_statement(struct draft *draft, struct scanner *scanner)
{
    TRY(kind_parse(draft->context, scanner, &draft->layer.kind));
    while (!scanner_at_end(scanner)) {
        enum field_id id = FIELD_NAME;
        TRY(find_field(draft, scanner, &id));
        const convae_status status = parse_value(draft, scanner, id);
        if (status != CONVAE_OK) {
            error_locate("%s's %s", draft->layer.kind->word, field_key(draft->layer.kind, id));
            return status;
        }
        draft->given |= 1U << id;
    }
    return options_complete(&draft->layer.kind, draft->given, &draft->layer.options);
}

convae_status layer_parse(const convae_context *context, struct scanner *scanner,
                          struct layer *layer)
{
    struct draft draft = {.context = context, .layer.source = LAYER_NONE};
    const convae_status status = parse_statement(&draft, scanner);
    if (status != CONVAE_OK)
        layer_release(context, &draft.layer);
    *layer = draft.layer;
    return status_of_text(status);
}
