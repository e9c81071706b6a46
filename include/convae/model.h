/* Networks in files. base.h has the rules of all calls. */
#ifndef CONVAE_MODEL_H
#define CONVAE_MODEL_H

#include <convae/network.h>

CONVAE_BEGIN_DECLS

/* Reads a model: a safetensors file with a network's description, weights and preprocessing. */
CONVAE_API convae_status convae_network_load(convae_context *context, const char *path,
                                             convae_network **network);

/*
 * Reads a model or a description file, or else takes `name` as a built-in network such as
 * "lenet5". Only descriptions and built-in networks draw random weights from `seed`.
 */
CONVAE_API convae_status convae_network_open(convae_context *context, const char *name,
                                             uint64_t seed, convae_network **network);

/* Writes a model. What was at `path` stays whole until the new file is, and then gives way. */
CONVAE_API convae_status convae_network_save(const convae_network *network, const char *path);

/* Tells whether a file could be saved at `path`, so that long work need not fail at its end. */
CONVAE_API convae_status convae_path_check_writable(convae_context *context, const char *path);

CONVAE_END_DECLS

#endif
