/* Making a network from its description. */
#include "layers/syntax.h"
#include "net/assembly.h"

static size_t count_statements(struct scanner scanner)
{
    size_t count = 0;
    for (; scanner_next_statement(&scanner); count++)
        scanner_skip_statement(&scanner);
    return count;
}

static convae_status parse_input(struct scanner *scanner, convae_shape *input)
{
    if (!scanner_accept(scanner, "input"))
        return scanner_expected(scanner, "a description to begin as in 'input 1x28x28'");
    TRY(shape_parse(scanner, input));
    return scanner_at_end(scanner) ? CONVAE_OK
                                   : scanner_expected(scanner, "a new line or ; after the input");
}

/* Leaves the scanner on the line of any fault. */
static convae_status parse_statements(convae_context *context, struct scanner *scanner,
                                      convae_network **network)
{
    convae_shape input = {};
    TRY(parse_input(scanner, &input));
    TRY(assembly_begin(context, input, count_statements(*scanner), network));
    while (scanner_next_statement(scanner)) {
        if (scanner_accept(scanner, "input"))
            return FAIL(CONVAE_ERROR_FORMAT, "a network has only one input");
        struct layer layer;
        TRY(layer_parse(context, scanner, &layer));
        TRY(assembly_append(*network, &layer));
    }
    return assembly_finish(*network);
}

static convae_status outline(convae_context *context, const char *description, bool names_line,
                             convae_network **network)
{
    TRY(description_check_length(description));
    struct scanner scanner = {.at = description, .line = 1};
    if (!scanner_next_statement(&scanner))
        return FAIL(CONVAE_ERROR_FORMAT, "the description is empty");

    convae_network *made = nullptr;
    const convae_status status = parse_statements(context, &scanner, &made);
    if (status != CONVAE_OK) {
        convae_network_free(made);
        if (names_line)
            error_locate("line %zu", scanner.line);
        return status_of_text(status);
    }
    *network = made;
    return CONVAE_OK;
}

convae_status network_outline(convae_context *context, const char *description,
                              convae_network **network)
{
    return outline(context, description, true, network);
}

convae_status network_outline_generated(convae_context *context, const char *description,
                                        convae_network **network)
{
    return outline(context, description, false, network);
}

convae_status convae_network_parse(convae_context *context, const char *description, uint64_t seed,
                                   convae_network **network)
{
    REQUIRE(context);
    REQUIRE(description);
    REQUIRE(network);
    convae_network *made = nullptr;
    TRY(network_outline(context, description, &made));
    return assembly_deliver(made, seed, network);
}
