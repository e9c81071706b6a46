/* Reading, printing and consulting connection tables. */
#include "layers/table.h"

#include "core/memory.h"
#include "core/sizes.h"

#include <string.h>

/* Which of S2's six maps each of C3's sixteen reads (LeCun et al. 1998, table I). */
static const char lenet5_rows[] = "111000,011100,001110,000111,100011,110001,"
                                  "111100,011110,001111,100111,110011,111001,"
                                  "110110,011011,101101,111111";

bool table_connects(const convae_layer_options *options, size_t map, size_t input)
{
    return !options->table || options->table[map * options->table_inputs + input];
}

size_t table_gaps(const convae_layer_options *options, size_t map)
{
    size_t gaps = 0;
    for (size_t input = 0; input < options->table_inputs; input++)
        gaps += !table_connects(options, map, input);
    return gaps;
}

/* Whether a word is rows of `inputs` binary digits, with commas between them. */
static bool has_even_rows(struct word word, size_t inputs)
{
    for (size_t at = 0; at < word.length; at++) {
        if (!strchr(at % (inputs + 1) == inputs ? "," : "01", word.start[at]))
            return false;
    }
    return inputs > 0 && (word.length + 1) % (inputs + 1) == 0;
}

convae_status table_parse(const convae_context *context, struct scanner *scanner,
                          convae_layer_options *options)
{
    struct scanner start = *scanner;
    struct word word = scanner_word(scanner);
    if (word_is(word, "lenet5"))
        word = (struct word){lenet5_rows, strlen(lenet5_rows)};
    const size_t inputs = strspn(word.start, "01");
    if (!has_even_rows(word, inputs))
        return scanner_expected(&start, "lenet5, or rows of one length such as 110,011");
    const size_t maps = (word.length + 1) / (inputs + 1);
    if (maps != options->units)
        return FAIL(CONVAE_ERROR_FORMAT, "it has rows for %zu maps, not for %u", maps,
                    options->units);

    uint8_t *table = memory_new(context, maps, inputs);
    if (!table)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < maps * inputs; i++)
        table[i] = word.start[i + i / inputs] == '1';
    options->table = table;
    options->table_inputs = (uint32_t)inputs;
    return CONVAE_OK;
}

static size_t written_length(const convae_layer_options *options)
{
    return options->units * ((size_t)options->table_inputs + 1) - 1;
}

static char written_at(const convae_layer_options *options, size_t at)
{
    const size_t row_length = (size_t)options->table_inputs + 1;
    if (at % row_length == options->table_inputs)
        return ',';
    return table_connects(options, at / row_length, at % row_length) ? '1' : '0';
}

void table_print(const convae_layer_options *options, struct text *text)
{
    const size_t length = written_length(options);
    for (size_t first = 0; first < length;) {
        char piece[2 * sizeof lenet5_rows] = {};
        const size_t count = size_min(length - first, sizeof piece - 1);
        for (size_t i = 0; i < count; i++)
            piece[i] = written_at(options, first + i);
        text_append(text, "%s", count == length && !strcmp(piece, lenet5_rows) ? "lenet5" : piece);
        first += count;
    }
}
