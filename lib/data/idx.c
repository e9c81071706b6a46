/* The header of an IDX file: two zeros, a type, a rank, and big-endian 32-bit dimensions. */
#include "core/error.h"
#include "core/sizes.h"
#include "data/array_file.h"

static const struct number_type types[] = {
    [0x08] = {NUMBER_UNSIGNED, 1, true}, [0x09] = {NUMBER_SIGNED, 1, true},
    [0x0B] = {NUMBER_SIGNED, 2, true},   [0x0C] = {NUMBER_SIGNED, 4, true},
    [0x0D] = {NUMBER_FLOAT, 4, true},    [0x0E] = {NUMBER_FLOAT, 8, true},
};

bool idx_recognises(const uint8_t *signature)
{
    return signature[0] == 0 && signature[1] == 0 && signature[2] < COUNT_OF(types) &&
           types[signature[2]].kind != NUMBER_UNKNOWN;
}

convae_status idx_read_header(const uint8_t *signature, struct array_file *file)
{
    file->is_idx = true;
    file->type = types[signature[2]];
    file->rank = signature[3];
    for (size_t axis = 0; axis < size_min(file->rank, ARRAY_RANK_LIMIT); axis++) {
        uint32_t dimension;
        TRY(stream_read(&file->stream, sizeof dimension, &dimension));
        file->dimensions[axis] = __builtin_bswap32(dimension);
    }
    return CONVAE_OK;
}
