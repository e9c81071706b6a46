/* What stands in for image_file.c in a build without the `images` feature. */
#include "core/error.h"
#include "data/image_file.h"

bool image_has_signature([[maybe_unused]] const char *path)
{
    return false;
}

convae_status image_read([[maybe_unused]] const convae_context *context, const char *path,
                         [[maybe_unused]] struct shrinking shrinking,
                         [[maybe_unused]] struct sample *sample)
{
    return FAIL(CONVAE_ERROR_STATE,
                "%s: this build of libconvae cannot read images; that takes -Dimages=enabled",
                path);
}
