/* A reader's settings, which its model file carries as JSON. */
#include "tasks/reader.h"

#include "core/memory.h"
#include "core/utf8.h"
#include "data/handle.h"
#include "tasks/design.h"

#include <string.h>

/* Far beyond what a design chooses. */
constexpr int STRETCH_LIMIT = 16;

convae_status reader_set_settings(convae_network *network, const struct reader_settings *settings)
{
    return settings_store(
        network, READER_JOB,
        json_pack("{ss sf}", "alphabet", settings->alphabet, "stretch", settings->format.stretch));
}

static bool suits(const convae_network *network, const char *alphabet, double stretch)
{
    const convae_shape input = network->input;
    const convae_shape output = network_shape(network, (int)network->layer_count - 1);
    return alphabet && stretch >= 1.0 / STRETCH_LIMIT && stretch <= STRETCH_LIMIT &&
           input.channels == 1 && input.rows > 2 * LINE_MARGIN &&
           output.channels == utf8_length(alphabet) + 1 && output.rows == 1;
}

convae_status reader_get_settings(const convae_network *network, struct reader_settings *settings)
{
    json_t *value;
    TRY(settings_read(network, READER_JOB, &value));
    const char *alphabet = json_string_value(json_object_get(value, "alphabet"));
    const double stretch = json_number_value(json_object_get(value, "stretch"));
    const bool sound = suits(network, alphabet, stretch);
    *settings = (struct reader_settings){
        {network->input.rows, stretch},
        sound ? memory_copy(network->context, alphabet, strlen(alphabet)) : nullptr,
    };
    json_decref(value);
    if (!sound)
        return FAIL(CONVAE_ERROR_FORMAT, "the reader's settings do not suit its network");
    return settings->alphabet ? CONVAE_OK : CONVAE_ERROR_MEMORY;
}

convae_status reader_slide(const convae_network *reader, size_t columns, convae_network **slid)
{
    TRY(network_slide(reader, reader->input.rows, columns, slid));
    if (network_shape(*slid, (int)(*slid)->layer_count - 1).columns == columns / READER_STEP)
        return CONVAE_OK;
    convae_network_free(*slid);
    *slid = nullptr;
    return FAIL(CONVAE_ERROR_FORMAT, "a reader's network must give one output for every %d columns",
                READER_STEP);
}

convae_status select_texts(const convae_dataset *data, convae_dataset **selected)
{
    TRY(dataset_filter(data, dataset_has_written_text, selected));
    if (!*selected)
        return FAIL(CONVAE_ERROR_ARGUMENT,
                    "no image of %s has a text: give a CSV file of names and texts as labels",
                    data->inputs.stores[0]->name);
    return CONVAE_OK;
}
