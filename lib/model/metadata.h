/* What a model file says beside its arrays. Messages here do not name the file. */
#ifndef CONVAE_MODEL_METADATA_H
#define CONVAE_MODEL_METADATA_H

#include "model/json.h"
#include "net/network.h"

#define KEY_PREFIX "convae."
#define CHECKSUM_KEY KEY_PREFIX "checksum"
/* A checkpoint has the version of its format here, and is no model. */
#define CHECKPOINT_KEY KEY_PREFIX "checkpoint"

/*
 * A model's checksum is the sum of these, over its arrays and its own metadata. So it survives
 * a tool that stores the same things in another order.
 */
uint32_t checksum_term(const char *name, const void *bytes, size_t length);

struct checksum {
    char digits[sizeof "01234567"];
};

struct checksum checksum_digits(uint32_t sum);

/* Makes the metadata of a network whose arrays' terms add up to `arrays_sum`. For json_decref. */
convae_status metadata_make(const convae_network *network, uint32_t arrays_sum, json_t **metadata);

/* Whether it has a description, in a format that this version reads. */
bool metadata_has_description(const json_t *metadata);

/* Checks the format's version and finds the description. `metadata` may be NULL. */
convae_status metadata_description(const json_t *metadata, const char **description);

/* Whether it has a checksum, and that is right. */
bool metadata_vouches(json_t *metadata, uint32_t arrays_sum);

/* Compares the checksum, if there is one. */
convae_status metadata_verify(json_t *metadata, uint32_t arrays_sum);

/* Gives the network its preprocessing, job and class names. */
convae_status metadata_apply(const json_t *metadata, convae_network *network);

#endif
