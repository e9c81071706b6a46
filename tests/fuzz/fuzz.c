/* The folder and the context that fuzzers run in, and what must hold after every input. */
#include "fuzz/fuzz.h"

#include "core/error.h"

#include <ftw.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PART_SEPARATOR "\n--next--\n"

/* Asking for more is refused as a lack of memory, which is no finding. */
constexpr size_t MOST_LIVE_BYTES = (size_t)512 << 20;

static char folder[PATH_MAX];
static convae_context *shared_context;
static size_t live_bytes;

void fuzz_fail(const char *what)
{
    fprintf(stderr, "it is untrue that %s; the last error was: %s\n", what, convae_last_error());
    abort();
}

static void *allocate([[maybe_unused]] void *user, size_t bytes)
{
    void *memory = live_bytes + bytes <= MOST_LIVE_BYTES ? malloc(bytes) : nullptr;
    live_bytes += malloc_usable_size(memory);
    return memory;
}

static void release([[maybe_unused]] void *user, void *memory)
{
    live_bytes -= malloc_usable_size(memory);
    free(memory);
}

/* So that remarks are put together too. */
static void take_remark([[maybe_unused]] void *user, const char *message)
{
    fuzz_require(*message, "a remark says something");
}

void fuzz_begin(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/convae-fuzz-XXXXXX", parent ? parent : "/tmp");
    fuzz_require(mkdtemp(folder), "there is a scratch folder");
    const convae_context_options options = {sizeof options, .threads = 1, .allocate = allocate,
                                            .release = release, .log = take_remark};
    fuzz_require(convae_context_new(&options, &shared_context) == CONVAE_OK, "there is a context");
}

static int remove_entry(const char *path, [[maybe_unused]] const struct stat *facts,
                        [[maybe_unused]] int type, [[maybe_unused]] struct FTW *walk)
{
    return remove(path);
}

void fuzz_end(void)
{
    convae_context_free(shared_context);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

convae_status fuzz_try(struct fuzz_input input)
{
    /* libFuzzer's own paths may be relative, so the folder is ours only meanwhile. */
    char *before = getcwd(nullptr, 0);
    fuzz_require(before && chdir(folder) == 0, "the scratch folder can be entered");
    const size_t bytes_before = live_bytes;
    error_set("%s", "");
    const convae_status status = fuzz(shared_context, input);
    fuzz_require(status == CONVAE_OK || *convae_last_error(), "a refusal says why");
    fuzz_require(live_bytes == bytes_before, "nothing leaks");
    fuzz_require(chdir(before) == 0, "the scratch folder can be left");
    free(before);
    return status;
}

struct fuzz_input fuzz_next_part(struct fuzz_input *input)
{
    const size_t gap = strlen(PART_SEPARATOR);
    struct fuzz_input part = *input;
    const uint8_t *end =
        part.bytes ? memmem(part.bytes, part.length, PART_SEPARATOR, gap) : nullptr;
    if (end)
        part.length = (size_t)(end - part.bytes);
    *input = end ? (struct fuzz_input){end + gap, input->length - part.length - gap}
                 : (struct fuzz_input){};
    return part;
}

const char *fuzz_write(const char *name, struct fuzz_input content)
{
    /* Some file systems flush a file that is cut to nothing and written again. */
    remove(name);
    if (!content.bytes)
        return nullptr;
    FILE *file = fopen(name, "wb");
    fuzz_require(file, "a scratch file can be made");
    const size_t written = fwrite(content.bytes, 1, content.length, file);
    fuzz_require(fclose(file) == 0 && written == content.length, "a scratch file can be written");
    return name;
}

char *fuzz_text(struct fuzz_input input)
{
    char *text = strndup(input.bytes ? (const char *)input.bytes : "", input.length);
    fuzz_require(text, "there is memory for the text");
    return text;
}
