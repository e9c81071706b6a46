/* Stands in for ONNX in a build without it. */
#include "core/error.h"

#include <convae/onnx.h>

static convae_status refuse(void)
{
    return FAIL(CONVAE_ERROR_FORMAT,
                "this libconvae was built without ONNX, which needs protobuf-c and -Donnx=enabled");
}

convae_status convae_network_export_onnx([[maybe_unused]] const convae_network *network,
                                         [[maybe_unused]] const char *path)
{
    return refuse();
}

convae_status convae_network_import_onnx([[maybe_unused]] convae_context *context,
                                         [[maybe_unused]] const char *path,
                                         [[maybe_unused]] convae_network **network)
{
    return refuse();
}
