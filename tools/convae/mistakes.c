/* What eval tells of a classifier's mistakes: confusions, rejection and their pictures. */
#include "mistakes.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_PRINTED_CLASSES = 64,
    MOST_JSON_CLASSES = 1024,
    CELL_BYTES = 24, /* Holds any count, and the space before it. */
};

/* With a NULL row, the heading. */
static void print_row(const struct call *call, size_t label, const uint64_t *row, int width)
{
    char line[(MOST_PRINTED_CLASSES + 1) * CELL_BYTES];
    int length = row ? sprintf(line, "%5zu", label) : sprintf(line, "label");
    for (size_t answer = 0; answer < call->network_info.classes; answer++)
        length += sprintf(line + length, " %*" PRIu64, width, row ? row[answer] : answer);
    const char *name = row ? convae_network_class_name(call->network, label) : nullptr;
    print_line("%s%s%s", line, name ? "  " : "", name ? name : "");
}

static void print_confusion(const struct call *call, const uint64_t *counts)
{
    const size_t classes = call->network_info.classes;
    uint64_t largest = classes;
    for (size_t i = 0; i < classes * classes; i++)
        largest = counts[i] > largest ? counts[i] : largest;
    const int width = snprintf(nullptr, 0, "%" PRIu64, largest);
    print_line("%s", "");
    print_line("      answer");
    print_row(call, 0, nullptr, width);
    for (size_t label = 0; label < classes; label++)
        print_row(call, label, counts + label * classes, width);
}

static outcome add_confusion(const uint64_t *counts, size_t classes, json_t *json)
{
    json_t *rows = json_array();
    bool failed = json_object_set_new(json, "confusion", rows) != 0;
    for (size_t label = 0; label < classes && !failed; label++) {
        json_t *row = json_array();
        failed = json_array_append_new(rows, row) != 0;
        for (size_t answer = 0; answer < classes && !failed; answer++)
            failed = json_array_append_new(row, json_integer((json_int_t)*counts++)) != 0;
    }
    return failed ? print_json(nullptr) : SUCCESS;
}

static outcome report_confusion(const struct call *call, json_t *json)
{
    const size_t classes = call->network_info.classes;
    if (classes > (json ? MOST_JSON_CLASSES : MOST_PRINTED_CLASSES))
        return SUCCESS;
    uint64_t *counts = calloc(classes * classes, sizeof *counts);
    if (!counts)
        return failure("out of memory for the confusion matrix");
    outcome result = checked(convae_report_get_confusion(call->report, counts, classes));
    if (result == SUCCESS && json)
        result = add_confusion(counts, classes, json);
    else if (result == SUCCESS)
        print_confusion(call, counts);
    free(counts);
    return result;
}

static outcome report_rejection(const struct call *call, json_t *json)
{
    convae_rejection rejection = {.size = sizeof rejection};
    if (call->reject > 0)
        TRY(checked(convae_report_reject(call->report, call->reject, &rejection)));
    else
        TRY(checked(
            convae_report_find_rejection(call->report, fmax(call->reject_to, 0), &rejection)));
    if (!json) {
        print_line("rejected %.2f%% with a gap under %.9g, which leaves an error of %.2f%%",
                   rejection.rejected_percent, rejection.gap, rejection.error_percent);
        return SUCCESS;
    }
    json_t *object =
        json_pack("{so sf sf}", "gap", number_json(rejection.gap), "rejected_percent",
                  rejection.rejected_percent, "error_percent", rejection.error_percent);
    return json_object_set_new(json, "rejection", object) == 0 ? SUCCESS : print_json(nullptr);
}

outcome mistakes_report(const struct call *call, json_t *json)
{
    if (call->reject != 0 || call->reject_to != 0)
        TRY(report_rejection(call, json));
    return report_confusion(call, json);
}

outcome mistakes_draw(const struct call *call)
{
    if (call->mistakes)
        TRY(checked(convae_report_draw_mistakes(call->report, call->mistakes)));
    if (call->curve_path)
        TRY(checked(convae_report_draw_rejection(call->report, call->curve_path)));
    return SUCCESS;
}
