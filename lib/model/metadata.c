/* The keys of a model's metadata, written and read. */
#include "model/metadata.h"

#include "core/error.h"
#include "core/memory.h"

#include <stdio.h>
#include <string.h>
#include <zlib.h>

#define FORMAT_KEY KEY_PREFIX "format"
#define NETWORK_KEY KEY_PREFIX "network"
#define PREPROCESSING_KEY KEY_PREFIX "preprocessing"
#define CLASSES_KEY KEY_PREFIX "classes"
#define JOB_KEY KEY_PREFIX "job"
#define JOB_SETTINGS_KEY KEY_PREFIX "job_settings"

#define FORMAT_VERSION "1"
/* The preprocessing of a network that leaves the choice to its first training. */
#define UNSET "unset"

uint32_t checksum_term(const char *name, const void *bytes, size_t length)
{
    return (uint32_t)crc32_z(crc32_z(0, (const Bytef *)name, strlen(name)), bytes, length);
}

struct checksum checksum_digits(uint32_t sum)
{
    struct checksum checksum;
    (void)snprintf(checksum.digits, sizeof checksum.digits, "%08x", sum);
    return checksum;
}

static struct checksum checksum_of(json_t *metadata, uint32_t sum)
{
    const char *key;
    json_t *value;
    json_object_foreach (metadata, key, value) {
        if (strncmp(key, KEY_PREFIX, strlen(KEY_PREFIX)) == 0 && strcmp(key, CHECKSUM_KEY) != 0)
            sum += checksum_term(key, json_string_value(value), json_string_length(value));
    }
    return checksum_digits(sum);
}

static const char *get_text(const json_t *metadata, const char *key)
{
    return json_string_value(json_object_get(metadata, key));
}

static bool set_text(json_t *metadata, const char *key, const char *text)
{
    return json_object_set_new(metadata, key, json_string(text)) == 0;
}

/* Metadata holds only strings, so a structure is stored as its text. Takes over `value`. */
static bool set_json(const convae_context *context, json_t *metadata, const char *key,
                     json_t *value)
{
    char *text = format_json(context, value);
    const bool is_set = text && set_text(metadata, key, text);
    memory_free(context, text);
    json_decref(value);
    return is_set;
}

/* NULL unless all `count` items made it into the list. */
static json_t *whole_list(json_t *list, size_t count)
{
    if (json_array_size(list) == count)
        return list;
    json_decref(list);
    return nullptr;
}

static json_t *list_of_floats(const float *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_real(values[i]));
    return whole_list(list, count);
}

static bool set_preprocessing(const convae_network *network, json_t *metadata)
{
    if (!network->preprocessing_is_set)
        return set_text(metadata, PREPROCESSING_KEY, UNSET);
    const size_t channels = network->input.channels;
    return set_json(network->context, metadata, PREPROCESSING_KEY,
                    json_pack("{s:o, s:o}", "scale", list_of_floats(network->scales, channels),
                              "offset", list_of_floats(network->offsets, channels)));
}

static bool set_classes(const convae_network *network, json_t *metadata)
{
    if (!network->class_names)
        return true;
    const size_t classes = network_classes(network);
    json_t *list = json_array();
    for (size_t i = 0; i < classes; i++)
        json_array_append_new(list, json_string(network->class_names[i]));
    return set_json(network->context, metadata, CLASSES_KEY, whole_list(list, classes));
}

static bool set_job(const convae_network *network, json_t *metadata)
{
    return !network->job || (set_text(metadata, JOB_KEY, network->job) &&
                             set_text(metadata, JOB_SETTINGS_KEY, network->job_settings));
}

convae_status metadata_make(const convae_network *network, uint32_t arrays_sum, json_t **metadata)
{
    json_t *made = json_object();
    if (!set_text(made, FORMAT_KEY, FORMAT_VERSION) ||
        !set_text(made, NETWORK_KEY, network->description) || !set_preprocessing(network, made) ||
        !set_classes(network, made) || !set_job(network, made) ||
        !set_text(made, CHECKSUM_KEY, checksum_of(made, arrays_sum).digits)) {
        json_decref(made);
        return FAIL(CONVAE_ERROR_MEMORY, "out of memory while writing the metadata");
    }
    *metadata = made;
    return CONVAE_OK;
}

bool metadata_has_description(const json_t *metadata)
{
    const char *format = get_text(metadata, FORMAT_KEY);
    return format && strcmp(format, FORMAT_VERSION) == 0 && get_text(metadata, NETWORK_KEY);
}

convae_status metadata_description(const json_t *metadata, const char **description)
{
    const char *format = get_text(metadata, FORMAT_KEY);
    *description = get_text(metadata, NETWORK_KEY);
    if (get_text(metadata, CHECKPOINT_KEY))
        return FAIL(
            CONVAE_ERROR_FORMAT,
            "it is a checkpoint, not a model: repeat the run that wrote it, to finish that");
    if (format && strcmp(format, FORMAT_VERSION) != 0)
        return FAIL(CONVAE_ERROR_FORMAT,
                    FORMAT_KEY
                    " is \"%s\", but this version of convae reads only format " FORMAT_VERSION,
                    utf8_quote_all(format).text);
    if (!format || !*description)
        return FAIL(CONVAE_ERROR_FORMAT,
                    "its metadata has no %s. In Python, give save_file the metadata {\"" FORMAT_KEY
                    "\": \"" FORMAT_VERSION "\", \"" NETWORK_KEY "\": DESCRIPTION} or, to keep an "
                    "edited model's preprocessing, the original's safe_open(...).metadata() "
                    "without " CHECKSUM_KEY,
                    *description ? FORMAT_KEY : NETWORK_KEY);
    return CONVAE_OK;
}

bool metadata_vouches(json_t *metadata, uint32_t arrays_sum)
{
    const char *stored = get_text(metadata, CHECKSUM_KEY);
    return stored && strcmp(stored, checksum_of(metadata, arrays_sum).digits) == 0;
}

convae_status metadata_verify(json_t *metadata, uint32_t arrays_sum)
{
    if (!get_text(metadata, CHECKSUM_KEY) || metadata_vouches(metadata, arrays_sum))
        return CONVAE_OK;
    return FAIL(CONVAE_ERROR_FORMAT,
                "its checksum does not match, so it is damaged or was edited. If you changed it on "
                "purpose, delete " CHECKSUM_KEY " from its metadata and keep the other keys");
}

static bool read_floats(const json_t *list, size_t count, float *values)
{
    if (json_array_size(list) != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_is_number(item))
            return false;
        values[i] = (float)json_number_value(item);
    }
    return true;
}

static convae_status apply_preprocessing(const json_t *value, convae_network *network)
{
    const size_t channels = network->input.channels;
    if (!read_floats(json_object_get(value, "scale"), channels, network->scales) ||
        !read_floats(json_object_get(value, "offset"), channels, network->offsets))
        return FAIL(CONVAE_ERROR_FORMAT,
                    PREPROCESSING_KEY " must give \"scale\" and \"offset\", each a list of %zu "
                                      "numbers",
                    channels);
    return convae_network_set_preprocessing(network, network->scales, network->offsets, channels);
}

static convae_status apply_classes(const json_t *list, convae_network *network)
{
    const size_t classes = network_classes(network);
    bool sound = classes > 0 && json_array_size(list) == classes;
    for (size_t i = 0; sound && i < classes; i++)
        sound = json_is_string(json_array_get(list, i));
    if (!sound)
        return FAIL(CONVAE_ERROR_FORMAT,
                    CLASSES_KEY " must list one name for each of the network's %zu classes",
                    classes);
    const char **names = memory_new(network->context, classes, sizeof *names);
    if (!names)
        return CONVAE_ERROR_MEMORY;
    for (size_t i = 0; i < classes; i++)
        names[i] = json_string_value(json_array_get(list, i));
    const convae_status status = convae_network_set_class_names(network, names, classes);
    memory_free(network->context, names);
    return status;
}

/* Does nothing if the key is absent. */
static convae_status apply_key(const json_t *metadata, const char *key,
                               convae_status (*apply)(const json_t *, convae_network *),
                               convae_network *network)
{
    const char *text = get_text(metadata, key);
    if (!text)
        return CONVAE_OK;
    const size_t items = 2 * (size_t)network->input.channels + network_classes(network);
    json_t *value;
    TRY(parse_json(network->context, text, strlen(text), items, key, &value));
    const convae_status status = apply(value, network);
    json_decref(value);
    return status;
}

convae_status metadata_apply(const json_t *metadata, convae_network *network)
{
    const char *preprocessing = get_text(metadata, PREPROCESSING_KEY);
    network->preprocessing_is_set = !preprocessing || strcmp(preprocessing, UNSET) != 0;
    if (network->preprocessing_is_set)
        TRY(apply_key(metadata, PREPROCESSING_KEY, apply_preprocessing, network));
    const char *job = get_text(metadata, JOB_KEY);
    const char *settings = get_text(metadata, JOB_SETTINGS_KEY);
    if (job)
        TRY(network_set_job(network, job, settings ? settings : "{}"));
    return apply_key(metadata, CLASSES_KEY, apply_classes, network);
}
