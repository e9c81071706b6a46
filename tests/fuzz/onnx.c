/* An ONNX file, and perhaps a data file beside it. */
#include "fuzz/fuzz.h"

#include "core/error.h"

convae_status fuzz(convae_context *context, struct fuzz_input input)
{
    convae_network *network;
    const char *path = fuzz_write("model.onnx", fuzz_next_part(&input));
    fuzz_write("data", fuzz_next_part(&input));
    TRY(convae_network_import_onnx(context, path, &network));
    if (fuzz_is_quick(network))
        fuzz_require(convae_network_export_onnx(network, "/dev/null") == CONVAE_OK,
                     "what is imported can be exported");
    fuzz_network(context, network);
    convae_network_free(network);
    return CONVAE_OK;
}
