/* The pages of --help. */
#ifndef CONVAE_COMMAND_HELP_H
#define CONVAE_COMMAND_HELP_H

#include "verbs.h"

#include <stdio.h>

void help_overview(FILE *stream, const struct verb *const *verbs, size_t count);
void help_verb(const struct verb *verb);

#endif
