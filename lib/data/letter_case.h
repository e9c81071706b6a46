/* Class names that differ only in the case of their ASCII letters. */
#ifndef CONVAE_DATA_LETTER_CASE_H
#define CONVAE_DATA_LETTER_CASE_H

#include "core/utf8.h"
#include "data/handle.h"

#include <string.h>

static inline int letter_case_order(const char *a, const char *b)
{
    return utf8_order_alike(a, b, strlen(a) + 1);
}

/* A lone letter's case is its meaning, as in a set of characters. */
static inline bool letter_case_matters(const char *name)
{
    return name[0] && !name[1];
}

/* Makes one class of such names, unless two are lone letters. The store's texts stay as they are.
 */
convae_status letter_case_merge(struct store *store, convae_dataset *dataset);

#endif
