/* A model file. Without a checksum, which is optional, damage gets as far as it can. */
#include "fuzz/fuzz.h"

#include "core/error.h"

/* A job trusts its settings and its network's shape no more than the loader does. */
static void run_jobs(convae_context *context, const convae_network *network)
{
    static uint8_t pixels[16 * 24];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = i % 12 < 3 && i / 24 % 12 > 2 ? UINT8_MAX : 0;
    convae_dataset *data;
    convae_readings *readings = nullptr;
    fuzz_require(convae_dataset_wrap(context, 1, &(convae_shape){1, 16, 24}, CONVAE_TYPE_UINT8,
                                     pixels, nullptr, &data) == CONVAE_OK,
                 "there is memory for a data set");
    const convae_denoiser_options options = {sizeof options, .noise = 1};
    convae_denoiser_evaluation evaluation = {.size = sizeof evaluation};
    convae_inspection inspection = {.size = sizeof inspection};
    (void)convae_denoiser_evaluate(network, data, &options, &evaluation);
    (void)convae_inspector_inspect(network, data, 0, nullptr, &inspection);
    (void)convae_reader_read(network, data, nullptr, &readings);
    convae_readings_free(readings);
    convae_dataset_free(data);
}

convae_status fuzz(convae_context *context, struct fuzz_input input)
{
    convae_network *network;
    TRY(convae_network_load(context, fuzz_write("model.safetensors", input), &network));
    if (fuzz_is_quick(network))
        run_jobs(context, network);
    fuzz_network(context, network);
    convae_network_free(network);
    return CONVAE_OK;
}
