/* The files that an unfinished run leaves beside its model. */
#ifndef CONVAE_COMMAND_CHECKPOINT_H
#define CONVAE_COMMAND_CHECKPOINT_H

#include "call.h"

/* Chooses the checkpoint's path, unless the call names one or wants none. */
outcome checkpoint_choose(struct call *call);

/* Keeps new files as private as the model that they are to replace, until the second call. */
void checkpoint_begin_writing(struct call *call);
void checkpoint_end_writing(const struct call *call);

/* After an interruption: saves any network, if `is_trained`, and says what there now is. */
outcome checkpoint_leave(const struct call *call, bool is_trained);

/* For a run that needs its checkpoint no more. */
void checkpoint_remove(const struct call *call);

#endif
