/* The marks that spreadsheets and data frames write for a missing value. */
#ifndef CONVAE_DATA_MISSING_H
#define CONVAE_DATA_MISSING_H

#include <convae/context.h>

/* Makes NULL of such marks, if all other labels are numbers. Among words they are classes. */
void drop_missing_labels(const convae_context *context, const char **labels, size_t count);

#endif
