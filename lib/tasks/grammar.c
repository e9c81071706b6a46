/* From a range of lengths, or a list of texts, to an automaton. */
#include "tasks/grammar.h"

#include "core/context.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/sized.h"
#include "core/sizes.h"
#include "core/string_list.h"
#include "core/utf8.h"
#include "data/sheet.h"

#include <string.h>

constexpr size_t CELLS_LIMIT = (size_t)1 << 24;

struct compiler {
    const convae_context *context;
    const struct alphabet *alphabet;
    convae_grammar grammar;
    bool merges;
    struct automaton *automaton;
};

static convae_status begin(const struct compiler *compiler, struct automaton_size size)
{
    if (size.cells > CELLS_LIMIT)
        return FAIL(CONVAE_ERROR_LIMIT, "a grammar of %zu states is past the limit of %zu",
                    size.cells, CELLS_LIMIT);
    struct move *moves = memory_new_raw(compiler->context, size.steps + size.links, sizeof *moves);
    if (!moves)
        return CONVAE_ERROR_MEMORY;
    *compiler->automaton = automaton_begin(size, compiler->merges, moves);
    return CONVAE_OK;
}

/* The sorted texts make a tree. `path` holds the prefixes of the one before, `depth` deep. */
static convae_status add_texts(const struct compiler *compiler, const char *const *texts,
                               size_t count, uint32_t *symbols, struct prefix *path)
{
    const convae_grammar *grammar = &compiler->grammar;
    size_t depth = 0, foreign = 0;
    const char *example = nullptr;
    path[0] = automaton_add_root(compiler->automaton);
    for (size_t i = 0; i < count; i++) {
        const size_t length = utf8_length(texts[i]);
        if (length < grammar->shortest || (grammar->longest && length > grammar->longest))
            continue;
        if (!alphabet_encode(compiler->alphabet, texts[i], symbols)) {
            example = foreign++ ? example : texts[i];
            continue;
        }
        size_t shared = 0;
        while (shared < size_min(depth, length) && path[shared + 1].symbol == symbols[shared])
            shared++;
        for (depth = shared; depth < length; depth++)
            path[depth + 1] = automaton_extend(compiler->automaton, path[depth], symbols[depth]);
        automaton_accept(compiler->automaton, path[depth]);
    }
    if (compiler->automaton->link_count == 0)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "none of the %zu allowed texts suits both the alphabet and the lengths", count);
    if (example)
        context_log(compiler->context,
                    "an allowed text has characters that cannot be read: %s (%zu in all)",
                    utf8_quote_all(example).text, foreign);
    return CONVAE_OK;
}

/* Reorders the texts. */
static convae_status compile_texts(const struct compiler *compiler, const char **texts,
                                   size_t count)
{
    count = strings_sort_distinct(texts, count);
    size_t characters = 0, longest = 0;
    for (size_t i = 0; i < count; i++) {
        if (!utf8_is_printable(texts[i]))
            return FAIL(CONVAE_ERROR_ARGUMENT,
                        "the allowed text \"%s\" is not UTF-8, or holds a control character",
                        utf8_quote_all(texts[i]).text);
        characters += utf8_length(texts[i]);
        longest = size_max(longest, utf8_length(texts[i]));
    }
    TRY(begin(compiler, texts_size(characters, count)));
    uint32_t *symbols = memory_new(compiler->context, longest + 1, sizeof *symbols);
    struct prefix *path = memory_new(compiler->context, longest + 1, sizeof *path);
    const convae_status status =
        symbols && path ? add_texts(compiler, texts, count, symbols, path) : CONVAE_ERROR_MEMORY;
    memory_free(compiler->context, symbols);
    memory_free(compiler->context, path);
    return status;
}

/* The caller's texts, and then those of a sheet of one column. */
static convae_status compile_list(const struct compiler *compiler, const struct sheet *sheet)
{
    const size_t given = compiler->grammar.allowed_count;
    const char **texts = memory_new(compiler->context, given + sheet->row_count + 1, sizeof *texts);
    if (!texts)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < given; i++)
        texts[i] = compiler->grammar.allowed[i];
    for (size_t i = 0; i < sheet->row_count; i++)
        texts[given + i] = sheet_cell(&sheet->rows[i], 0);
    const convae_status status = compile_texts(compiler, texts, given + sheet->row_count);
    memory_free(compiler->context, texts);
    return status;
}

static convae_status compile_file(const struct compiler *compiler, const char *path)
{
    char *text;
    TRY(file_read_text(compiler->context, path, SHEET_BYTES_LIMIT, "not a list of texts", &text));
    struct sheet sheet;
    /* Only a tab can be no part of a text. A spreadsheet's quotes are still taken off. */
    convae_status status = sheet_parse(compiler->context, text, '\t', &sheet);
    if (status == CONVAE_OK && sheet.width > 1)
        status = FAIL(CONVAE_ERROR_FORMAT, "it has %zu columns, but a list has one", sheet.width);
    if (status == CONVAE_OK)
        status = compile_list(compiler, &sheet);
    sheet_free(compiler->context, &sheet);
    memory_free(compiler->context, text);
    return file_locate(path, status);
}

convae_status grammar_compile(const convae_context *context, const convae_grammar *grammar,
                              const struct alphabet *alphabet, bool merges,
                              struct automaton *automaton)
{
    struct compiler compiler = {context, alphabet, .merges = merges, .automaton = automaton};
    const convae_grammar *ours = &compiler.grammar;
    TRY(sized_read(&compiler.grammar, sizeof compiler.grammar, grammar));
    if (ours->longest > 0 && ours->longest < ours->shortest)
        return FAIL(CONVAE_ERROR_ARGUMENT, "no length is at least %u and at most %u",
                    ours->shortest, ours->longest);
    if (!ours->allowed != !ours->allowed_count)
        return FAIL(CONVAE_ERROR_ARGUMENT, "allowed and allowed_count must be set together");
    if (ours->allowed_file)
        return compile_file(&compiler, ours->allowed_file);
    if (ours->allowed)
        return compile_list(&compiler, &(struct sheet){});
    TRY(begin(&compiler, lengths_size(alphabet->symbols, ours->shortest, ours->longest)));
    automaton_accept_lengths(automaton, alphabet->symbols, ours->shortest, ours->longest);
    return CONVAE_OK;
}
