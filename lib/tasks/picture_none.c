/* What stands in for picture_png.c in a build without the `images` feature. */
#include "core/error.h"
#include "tasks/picture.h"

convae_status picture_save(const convae_context *context, const struct picture *picture,
                           const char *path)
{
    (void)context;
    (void)picture;
    return FAIL(CONVAE_ERROR_STATE,
                "%s: this build of libconvae cannot write pictures; that takes -Dimages=enabled",
                path);
}
