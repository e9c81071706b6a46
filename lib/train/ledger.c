/* Writing and reading a checkpoint's file. docs/checkpoints.md describes it. */
#include "train/ledger.h"

#include "core/file.h"
#include "core/floats.h"
#include "core/memory.h"
#include "model/metadata.h"
#include "model/safetensors.h"
#include "train/divergence.h"

#include <stdio.h>
#include <string.h>

#define FORMAT_VERSION "1"

enum ledger_mode {
    MEASURING,
    SAVING,
    CHECKING,
    RESTORING,
};

struct ledger {
    const convae_context *context;
    enum ledger_mode mode;
    convae_status status; /* A failure sticks. */
    char section[32], name[64];

    char *data;
    size_t length;                  /* Of the entries so far, when writing. */
    json_t *header;                 /* When writing. */
    const struct safetensors *file; /* When reading. */
    size_t held;                    /* The bytes of its data that have been read. */
};

struct type {
    const char *name;
    size_t bytes;
};

static const struct type counts = {"U64", 8}, reals = {"F64", 8}, integers = {"I32", 4},
                         floats32 = {"F32", 4};

static void require(struct ledger *ledger, bool is_sound)
{
    if (!is_sound && ledger->status == CONVAE_OK)
        ledger->status =
            FAIL(CONVAE_ERROR_FORMAT, "its entry %s does not suit this run", ledger->name);
}

static void *add_entry(struct ledger *ledger, struct type type, size_t count)
{
    const struct range bytes = {ledger->length, ledger->length + count * type.bytes};
    ledger->length = bytes.end;
    if (ledger->mode == MEASURING)
        return nullptr;
    if (count > UINT32_MAX)
        ledger->status = FAIL(CONVAE_ERROR_LIMIT,
                              "its entry %s would have %zu values, past the "
                              "limit of %u",
                              ledger->name, count, UINT32_MAX);
    else if (!safetensors_declare(ledger->header, ledger->name, type.name,
                                  &(uint32_t){(uint32_t)count}, 1, bytes))
        ledger->status = FAIL(CONVAE_ERROR_MEMORY, "out of memory");
    return ledger->status == CONVAE_OK ? ledger->data + bytes.first : nullptr;
}

static void *find_entry(struct ledger *ledger, struct type type, size_t count)
{
    const struct stored_array *stored = safetensors_find(ledger->file, ledger->name);
    const bool suits = stored && strcmp(stored->type, type.name) == 0 &&
                       range_length(stored->bytes) == count * type.bytes &&
                       stored->bytes.first % alignof(float) == 0 &&
                       stored->bytes.end <= ledger->held;
    require(ledger, suits);
    return suits ? ledger->data + stored->bytes.first : nullptr;
}

/* Where an entry's values lie in the file's data. NULL while measuring, and after a failure. */
static void *place_of(struct ledger *ledger, const char *name, struct type type, size_t count)
{
    if (ledger->status != CONVAE_OK)
        return nullptr;
    snprintf(ledger->name, sizeof ledger->name, "%s.%s", ledger->section, name);
    return ledger->file ? find_entry(ledger, type, count) : add_entry(ledger, type, count);
}

/* Copies whichever way the mode asks. Gives the stored values if they are to be checked. */
static const void *exchange(struct ledger *ledger, const char *name, struct type type, void *values,
                            size_t count)
{
    void *stored = place_of(ledger, name, type, count);
    if (stored && count > 0 && ledger->mode == SAVING)
        memcpy(stored, values, count * type.bytes);
    if (stored && count > 0 && ledger->mode == RESTORING)
        memcpy(values, stored, count * type.bytes);
    return ledger->mode == RESTORING ? nullptr : stored;
}

bool ledger_restores(const struct ledger *ledger)
{
    return ledger->mode == RESTORING && ledger->status == CONVAE_OK;
}

void ledger_provide(struct ledger *ledger, float **floats, size_t count)
{
    if (*floats || !ledger_restores(ledger))
        return;
    *floats = memory_new(ledger->context, count, sizeof **floats);
    if (!*floats)
        ledger->status = CONVAE_ERROR_MEMORY;
}

void ledger_enter(struct ledger *ledger, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    context_format(ledger->context, ledger->section, sizeof ledger->section, format, arguments);
    va_end(arguments);
}

void ledger_counts(struct ledger *ledger, const char *name, uint64_t *values, size_t count,
                   uint64_t most)
{
    const char *stored = exchange(ledger, name, counts, values, count);
    for (size_t i = 0; stored && i < count; i++) {
        uint64_t value;
        memcpy(&value, stored + i * sizeof value, sizeof value);
        require(ledger, value <= most);
    }
}

uint64_t ledger_count(struct ledger *ledger, const char *name, uint64_t value, uint64_t most)
{
    ledger_counts(ledger, name, &value, 1, most);
    return value;
}

double ledger_real(struct ledger *ledger, const char *name, double value)
{
    exchange(ledger, name, reals, &value, 1);
    return value;
}

static void keep_integers(struct ledger *ledger, const char *name, void *values, size_t count,
                          int32_t least, size_t bound)
{
    const int32_t *stored = exchange(ledger, name, integers, values, count);
    for (size_t i = 0; stored && i < count; i++)
        require(ledger, stored[i] >= least && stored[i] < (int64_t)bound);
}

void ledger_indices(struct ledger *ledger, const char *name, uint32_t *values, size_t count,
                    size_t bound)
{
    keep_integers(ledger, name, values, count, 0, bound);
}

void ledger_labels(struct ledger *ledger, const char *name, int32_t *values, size_t count,
                   size_t bound)
{
    keep_integers(ledger, name, values, count, -1, bound);
}

/* A run that has just overflowed must not replace its last good checkpoint. */
static void check_floats(struct ledger *ledger, const float *stored, size_t count)
{
    if (stored && ledger->mode == SAVING)
        ledger->status = check_finite("its numbers", stored, count);
    if (stored && ledger->mode == CHECKING)
        require(ledger, floats_are_finite(stored, count));
}

void ledger_floats(struct ledger *ledger, const char *name, float *values, size_t count)
{
    check_floats(ledger, exchange(ledger, name, floats32, values, count), count);
}

void ledger_arrays(struct ledger *ledger, const char *name, const convae_network *network,
                   float *flat)
{
    size_t count = 0;
    for (size_t i = 0; i < network->array_count; i++)
        count += array_values(&network->arrays[i]);
    float *stored = place_of(ledger, name, floats32, count);
    for (size_t i = 0, at = 0; stored && i < network->array_count; i++) {
        const struct array *array = &network->arrays[i];
        if (ledger->mode == SAVING)
            array_export(array, flat, stored + at);
        if (ledger->mode == RESTORING)
            network_import_array(network, array, stored + at, flat);
        at += array_values(array);
    }
    check_floats(ledger, stored, count);
}

void ledger_network(struct ledger *ledger, convae_network *network)
{
    ledger_arrays(ledger, "weights", network, network->values);
    ledger_floats(ledger, "scales", network->scales, network->input.channels);
    ledger_floats(ledger, "offsets", network->offsets, network->input.channels);
    if (ledger_restores(ledger)) {
        network->preprocessing_is_set = true;
        network->revision++;
    }
}

static convae_status run_keeper(struct ledger *ledger, enum ledger_mode mode, struct keeper keeper)
{
    ledger->mode = mode;
    ledger->length = 0;
    keeper.keep(ledger, keeper.state);
    return ledger->status;
}

static struct checksum checksum_of_data(const struct ledger *ledger)
{
    return checksum_digits(checksum_term("", ledger->data, ledger->length));
}

static convae_status pack(struct ledger *ledger, struct keeper keeper)
{
    TRY(run_keeper(ledger, MEASURING, keeper));
    ledger->data = memory_new_raw(ledger->context, ledger->length, 1);
    if (!ledger->data)
        return CONVAE_ERROR_MEMORY;
    TRY(run_keeper(ledger, SAVING, keeper));
    json_t *metadata = json_pack("{ss ss}", CHECKPOINT_KEY, FORMAT_VERSION, CHECKSUM_KEY,
                                 checksum_of_data(ledger).digits);
    if (json_object_set_new(ledger->header, SAFETENSORS_METADATA, metadata) != 0)
        return FAIL(CONVAE_ERROR_MEMORY, "out of memory");
    return CONVAE_OK;
}

convae_status ledger_write(const convae_context *context, const char *path, struct keeper keeper)
{
    struct ledger ledger = {.context = context, .header = json_object()};
    convae_status status = pack(&ledger, keeper);
    if (status == CONVAE_OK)
        status = safetensors_write(context, path, ledger.header, ledger.data, ledger.length);
    else
        error_locate("cannot save %s", path);
    json_decref(ledger.header);
    memory_free(context, ledger.data);
    return status;
}

static convae_status check_format(const json_t *metadata)
{
    const char *format = json_string_value(json_object_get(metadata, CHECKPOINT_KEY));
    if (!format)
        return FAIL(CONVAE_ERROR_FORMAT, "it is no checkpoint");
    if (strcmp(format, FORMAT_VERSION) != 0)
        return FAIL(
            CONVAE_ERROR_FORMAT,
            "it has the format \"%s\", but this version of convae reads only " FORMAT_VERSION,
            utf8_quote_all(format).text);
    return CONVAE_OK;
}

static convae_status unpack(struct ledger *ledger, struct keeper keeper)
{
    const char *checksum = json_string_value(json_object_get(ledger->file->metadata, CHECKSUM_KEY));
    const bool is_whole = ledger->held == ledger->length;
    if (!checksum || (is_whole && strcmp(checksum, checksum_of_data(ledger).digits) != 0))
        return FAIL(CONVAE_ERROR_FORMAT, "its checksum does not match, so it is damaged");
    TRY(run_keeper(ledger, CHECKING, keeper));
    return run_keeper(ledger, RESTORING, keeper);
}

static convae_status read_file(struct ledger *ledger, size_t most, struct keeper keeper)
{
    const struct safetensors *file = ledger->file;
    TRY(file_locate(file->path, check_format(file->metadata)));
    for (size_t i = 0; i < file->array_count; i++) {
        if (!strchr(file->arrays[i].name, '.'))
            return FAIL(CONVAE_ERROR_FORMAT, "%s is damaged: no checkpoint has an entry %s",
                        file->path, utf8_quote_all(file->arrays[i].name).text);
        ledger->length += range_length(file->arrays[i].bytes);
    }
    ledger->held = size_min(ledger->length, most);
    ledger->data = memory_new_raw(ledger->context, ledger->held, 1);
    if (!ledger->data)
        return CONVAE_ERROR_MEMORY;
    TRY(safetensors_read(file, &(struct stored_array){.bytes = {0, ledger->held}}, ledger->data));
    return file_locate(file->path, unpack(ledger, keeper));
}

convae_status ledger_read(const convae_context *context, const char *path, size_t most,
                          struct keeper keeper)
{
    struct safetensors file;
    TRY(safetensors_open(context, path, &file));
    struct ledger ledger = {.context = context, .file = &file};
    const convae_status status = read_file(&ledger, most, keeper);
    memory_free(context, ledger.data);
    safetensors_close(&file);
    return status;
}
