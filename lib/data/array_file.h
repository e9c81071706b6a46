/* IDX and .npy files: a header, and then one array of numbers. */
#ifndef CONVAE_DATA_ARRAY_FILE_H
#define CONVAE_DATA_ARRAY_FILE_H

#include "data/share.h"
#include "data/stream.h"

#include <convae/dataset.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files are read as they lie in memory");

enum {
    ARRAY_RANK_LIMIT = 4,
    /* Either format is known by so many bytes. */
    SIGNATURE_BYTES = 4,
};

/* The letters are NumPy's. */
enum number_kind {
    NUMBER_UNKNOWN = 0,
    NUMBER_BOOLEAN = 'b',
    NUMBER_FLOAT = 'f',
    NUMBER_SIGNED = 'i',
    NUMBER_UNSIGNED = 'u',
};

struct number_type {
    enum number_kind kind;
    size_t bytes;
    bool big_endian;
};

struct array_file {
    struct stream stream;
    bool is_idx;
    struct number_type type;
    bool fortran_order; /* The first index changes fastest. */
    size_t rank, dimensions[ARRAY_RANK_LIMIT];
};

/* Each reads the header that follows a signature which it has recognised. */
bool idx_recognises(const uint8_t *signature);
convae_status idx_read_header(const uint8_t *signature, struct array_file *file);
bool npy_recognises(const uint8_t *signature);
convae_status npy_read_header(struct array_file *file);

/* One number's value. It reads 8 bytes, whatever the type. Integers past 2^53 are rounded. */
double number_decode(struct number_type type, const uint8_t *bytes);

/* Reads a file of samples. Targets must have a type whose scale is beyond doubt. */
convae_status array_read_samples(convae_context *context, const char *path, bool as_targets,
                                 struct share share, convae_dataset **dataset);

/* Reads a file with a label for each of the data set's samples. */
convae_status array_read_labels(const char *path, convae_dataset *dataset);

#endif
