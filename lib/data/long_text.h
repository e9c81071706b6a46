/* A text file that may not fit in memory. */
#ifndef CONVAE_DATA_LONG_TEXT_H
#define CONVAE_DATA_LONG_TEXT_H

#include "data/spill.h"

/* As file_read_text, for a regular file and into an empty holding. Release it even if this fails.
 */
convae_status long_text_read(convae_context *context, const char *path, size_t limit,
                             const char *otherwise, struct holding *text);

#endif
