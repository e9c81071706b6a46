/* What stands in for sheet.c in a build without the `csv` feature. */
#include "core/error.h"
#include "data/sheet.h"

convae_status sheet_parse([[maybe_unused]] const convae_context *context,
                          [[maybe_unused]] const char *text, [[maybe_unused]] char separator,
                          struct sheet *sheet)
{
    *sheet = (struct sheet){};
    return FAIL(CONVAE_ERROR_STATE,
                "this build of libconvae cannot read CSV; that takes libcsv and -Dcsv=enabled");
}

void sheet_free([[maybe_unused]] const convae_context *context,
                [[maybe_unused]] const struct sheet *sheet)
{
}
