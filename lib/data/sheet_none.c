/* What stands in for sheet.c in a build without the `csv` feature. */
#include "core/error.h"
#include "data/sheet.h"

convae_status sheet_parse(const convae_context *context, const char *text, char separator,
                          struct sheet *sheet)
{
    (void)context;
    (void)text;
    (void)separator;
    *sheet = (struct sheet){0};
    return FAIL(CONVAE_ERROR_STATE,
                "this build of libconvae cannot read CSV; that takes libcsv and -Dcsv=enabled");
}

void sheet_free(const convae_context *context, const struct sheet *sheet)
{
    (void)context;
    (void)sheet;
}
