/* Strict reading of options' values. */
#ifndef CONVAE_COMMAND_VALUES_H
#define CONVAE_COMMAND_VALUES_H

#include "options.h"

/* Stores `text` in `field` if it is a value of the option's kind. */
bool value_store(const struct command_option *option, const char *text, void *field);

/* What the option accepts, to end the sentence "it takes ...". */
const char *value_rule(const struct command_option *option);

#endif
