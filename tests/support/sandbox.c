/* The folder and the allocator of tests that use files. */
#include "support/sandbox.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

convae_context *sandbox;

static char folder[PATH_MAX];
static size_t live_blocks, largest_block;
static size_t calls_to_refusal; /* 0 if none is coming. */

static void *allocate([[maybe_unused]] void *user, size_t bytes)
{
    largest_block = size_max(largest_block, bytes);
    const bool refuses = calls_to_refusal == 1;
    calls_to_refusal -= calls_to_refusal > 0;
    if (refuses)
        return nullptr;
    void *memory = malloc(bytes);
    live_blocks += memory != nullptr;
    return memory;
}

static void release([[maybe_unused]] void *user, void *memory)
{
    live_blocks -= memory != nullptr;
    free(memory);
}

static void enter(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/convae-test-XXXXXX", parent ? parent : "/tmp");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    const convae_context_options options = {
        .size = sizeof options, .threads = 2, .allocate = allocate, .release = release};
    ASSERT_OK(convae_context_new(&options, &sandbox));
}

static int remove_entry(const char *path, [[maybe_unused]] const struct stat *facts,
                        [[maybe_unused]] int type, [[maybe_unused]] struct FTW *walk)
{
    return remove(path);
}

static void leave(void)
{
    ck_assert(chdir("..") == 0 && nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    convae_context_free(sandbox);
    ck_assert_uint_eq(live_blocks, 0);
}

void use_sandbox(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter, leave);
}

void fail_each_allocation(convae_status (*attempt)(void))
{
    const size_t live_before = live_blocks;
    for (size_t call = 1;; call++) {
        calls_to_refusal = call;
        const convae_status status = attempt();
        const bool refused = calls_to_refusal == 0;
        calls_to_refusal = 0;
        ck_assert_msg(status == (refused ? CONVAE_ERROR_MEMORY : CONVAE_OK),
                      "status %d with allocation %zu refused: %s", status, call,
                      convae_last_error());
        ck_assert_uint_eq(live_blocks, live_before);
        if (!refused)
            return;
    }
}

size_t largest_allocation(void)
{
    const size_t largest = largest_block;
    largest_block = 0;
    return largest;
}

void write_file(const char *path, const void *bytes, size_t length)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *parent = strndup(path, (size_t)(slash - path));
        mkdir(parent, 0777);
        free(parent);
    }
    const char *ending = strrchr(path, '.');
    gzFile file = gzopen(path, ending && strcasecmp(ending, ".gz") == 0 ? "wb" : "wbT");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(gzfwrite(bytes, 1, length, file), length);
    ck_assert_int_eq(gzclose(file), Z_OK);
}

void write_text(const char *path, const char *text)
{
    write_file(path, text, strlen(text));
}

char *read_file(const char *path, size_t *length)
{
    struct stat facts = {};
    ck_assert_msg(stat(path, &facts) == 0, "%s does not exist", path);
    char *bytes = calloc((size_t)facts.st_size + 1, 1);
    FILE *file = fopen(path, "rb");
    ck_assert(bytes && file);
    *length = fread(bytes, 1, (size_t)facts.st_size, file);
    fclose(file);
    return bytes;
}
