/* What stands in for picture_png.c in a build without the `images` feature. */
#include "core/error.h"
#include "tasks/picture.h"

convae_status picture_save([[maybe_unused]] const convae_context *context,
                           [[maybe_unused]] const struct picture *picture, struct destination to)
{
    return FAIL(CONVAE_ERROR_STATE,
                "%s: this build of libconvae cannot write pictures; that takes -Dimages=enabled",
                to.path ? to.path : to.title);
}
