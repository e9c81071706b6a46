/* Telling a missing label from a class. */
#include "data/missing.h"

#include "core/text.h"
#include "data/naming.h"

#include <ctype.h>

static bool is_mark(const char *label)
{
    return label && !isdigit((unsigned char)*label) &&
           naming_is_among(label, "na n/a #n/a <na> nan null none ?");
}

static bool others_are_numbers(const convae_context *context, const char **labels, size_t count)
{
    bool has_number = false;
    for (size_t i = 0; i < count; i++) {
        float number;
        if (!labels[i] || is_mark(labels[i]))
            continue;
        if (!text_to_float(context, labels[i], &number))
            return false;
        has_number = true;
    }
    return has_number;
}

void drop_missing_labels(const convae_context *context, const char **labels, size_t count)
{
    size_t first = 0;
    while (first < count && !is_mark(labels[first]))
        first++;
    if (first == count || !others_are_numbers(context, labels, count))
        return;
    for (size_t i = first; i < count; i++)
        labels[i] = is_mark(labels[i]) ? nullptr : labels[i];
}
