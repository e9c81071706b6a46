/* What eval tells of a classifier's mistakes: confusions, rejection and their pictures. */
#ifndef CONVAE_COMMAND_MISTAKES_H
#define CONVAE_COMMAND_MISTAKES_H

#include "output.h"

/* Adds the figures of the call's report to `json`, or prints them if that is NULL. */
outcome mistakes_report(const struct call *call, json_t *json);

/* Draws the pictures that the call asks for. */
outcome mistakes_draw(const struct call *call);

#endif
