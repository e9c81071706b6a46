/* The table of bench --layers: the time of each step of a plan. */
#ifndef CONVAE_COMMAND_STEPS_H
#define CONVAE_COMMAND_STEPS_H

#include "output.h"

/* A context's `profile` callback. `user` points to a pointer that starts as NULL. */
void steps_record(void *user, const convae_step_profile *step);

void steps_forget(struct steps **steps);

/* Prints the table, or adds it to `json` unless that is NULL. */
outcome steps_report(const struct call *call, json_t *json);

#endif
