/* Telling a model, a description file and a built-in name apart. */
#include "core/file.h"
#include "core/memory.h"
#include "model/safetensors.h"
#include "net/assembly.h"
#include "net/builtin.h"

#include <convae/model.h>
#include <sys/stat.h>

static convae_status open_description(convae_context *context, const char *path, uint64_t seed,
                                      convae_network **network)
{
    char *text;
    convae_status status =
        file_read_text(context, path, DESCRIPTION_BYTES_LIMIT,
                       "neither a description nor a whole model in a safetensors file", &text);
    if (status == CONVAE_ERROR_LIMIT)
        return FAIL(status,
                    "%s is no safetensors model, and is past a description's limit of %zu bytes",
                    path, DESCRIPTION_BYTES_LIMIT);
    TRY(status);
    status = file_locate(path, convae_network_parse(context, text, seed, network));
    memory_free(context, text);
    return status;
}

convae_status convae_network_open(convae_context *context, const char *name, uint64_t seed,
                                  convae_network **network)
{
    REQUIRE(context);
    REQUIRE(name);
    REQUIRE(network);
    /* A file wins over a built-in name, but a folder of results that is called "lenet5" does not.
     */
    const char *builtin = builtin_description(name);
    struct stat facts;
    const bool exists = stat(name, &facts) == 0;
    if (builtin && (!exists || S_ISDIR(facts.st_mode)))
        return convae_network_parse(context, builtin, seed, network);
    if (!exists && errno == ENOENT)
        return FAIL(CONVAE_ERROR_FILE,
                    "%s is neither a file nor the name of a built-in network, such as lenet5",
                    name);
    /* A description may also come through a pipe, which cannot be read twice. */
    bool is_model = false;
    if (exists && S_ISREG(facts.st_mode))
        TRY(safetensors_recognise(name, &is_model));
    if (is_model)
        return convae_network_load(context, name, network);
    return open_description(context, name, seed, network);
}
