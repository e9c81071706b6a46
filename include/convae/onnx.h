/* Networks to and from ONNX. base.h has the rules of all calls. */
#ifndef CONVAE_ONNX_H
#define CONVAE_ONNX_H

#include <convae/network.h>

CONVAE_BEGIN_DECLS

/*
 * Writes a graph from "input" to "output", with a free batch size and the preprocessing inside.
 * What was at `path` stays whole until the new file is.
 */
CONVAE_API convae_status convae_network_export_onnx(const convae_network *network,
                                                    const char *path);

/*
 * Makes a network that computes what the file's graph does, on arrays of the same shapes, and can
 * train further. What has no exact equivalent is refused, by its operator and node.
 */
CONVAE_API convae_status convae_network_import_onnx(convae_context *context, const char *path,
                                                    convae_network **network);

CONVAE_END_DECLS

#endif
