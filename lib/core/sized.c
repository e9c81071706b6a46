/* Public structs that begin with their size. */
#include "core/sized.h"

#include "core/error.h"
#include "core/sizes.h"

#include <string.h>

/* A size beyond this is an uninitialised field, not a later version's struct. */
enum {
    LARGEST_STRUCT = 4096
};

static convae_status read_size(const void *theirs, size_t *size)
{
    uint32_t declared;
    memcpy(&declared, theirs, sizeof declared);
    if (declared < sizeof declared || declared > LARGEST_STRUCT || declared % sizeof declared != 0)
        return FAIL(CONVAE_ERROR_ARGUMENT, "a struct's size field is %u: set it to its sizeof",
                    declared);
    *size = declared;
    return CONVAE_OK;
}

convae_status sized_read(void *ours, size_t our_size, const void *theirs)
{
    memset(ours, 0, our_size);
    if (theirs) {
        size_t their_size;
        TRY(read_size(theirs, &their_size));
        for (size_t at = our_size; at < their_size; at++) {
            if (((const char *)theirs)[at] != 0)
                return FAIL(CONVAE_ERROR_ARGUMENT,
                            "byte %zu of the options is set, but libconvae %s knows only %zu", at,
                            convae_version(), our_size);
        }
        memcpy(ours, theirs, size_min(our_size, their_size));
    }
    const uint32_t size = (uint32_t)our_size;
    memcpy(ours, &size, sizeof size);
    return CONVAE_OK;
}

convae_status sized_write(void *theirs, const void *ours, size_t our_size)
{
    const size_t skipped = sizeof(uint32_t);
    size_t their_size;
    TRY(read_size(theirs, &their_size));
    memset((char *)theirs + skipped, 0, their_size - skipped);
    memcpy((char *)theirs + skipped, (const char *)ours + skipped,
           size_min(our_size, their_size) - skipped);
    return CONVAE_OK;
}
