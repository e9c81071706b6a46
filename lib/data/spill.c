/* Keeping samples on disk. */
#include "data/spill.h"

#include "core/context.h"
#include "core/file.h"
#include "core/memory.h"
#include "core/sizes.h"
#include "core/write_signals.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Linux maps cached pages around each one that faults: about so many bytes of them. */
constexpr size_t FAULT_BYTES = (size_t)1 << 17;

/* Half of a cap is for a batch, and a quarter for the program and for decoding. */
size_t samples_allowance(const convae_context *context)
{
    return context->usable_bytes / (context->options.memory > 0 ? 4 : 2);
}

bool samples_claim(convae_context *context, size_t bytes)
{
    const size_t allowance = samples_allowance(context);
    size_t claimed = atomic_load(&context->sample_bytes);
    while (size_add(claimed, bytes) <= allowance) {
        if (atomic_compare_exchange_weak(&context->sample_bytes, &claimed, claimed + bytes))
            return true;
    }
    return false;
}

/* /tmp is often memory itself. */
static const char *spill_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");
    return folder && *folder ? folder : "/var/tmp";
}

static convae_status refused(int number)
{
    error_set_system(number, "cannot keep samples that do not fit in memory in %s (set TMPDIR)",
                     spill_folder());
    return CONVAE_ERROR_FILE;
}

convae_status spill_new(const convae_context *context, struct spill **spill)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/convae-XXXXXX", spill_folder());
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return refused(errno);
    unlink(path);
    *spill = memory_new(context, 1, sizeof **spill);
    if (!*spill) {
        close(descriptor);
        return CONVAE_ERROR_MEMORY;
    }
    (*spill)->descriptor = descriptor;
    (*spill)->window = samples_allowance(context) / 8;
    context_log(context, "samples that do not fit in memory stream from a file in %s",
                spill_folder());
    return CONVAE_OK;
}

static void spill_free(const convae_context *context, struct spill *spill)
{
    if (!spill)
        return;
    if (spill->map)
        munmap(spill->map, spill->bytes);
    close(spill->descriptor);
    memory_free(context, spill);
}

/* A full disk must show now, and not as a signal when the map is written. */
static convae_status spill_reserve(struct spill *spill, size_t bytes)
{
    bytes = round_up(bytes, LINE_BYTES);
    const struct write_signals signals = write_signals_hold();
    const int number = posix_fallocate(spill->descriptor, (off_t)spill->bytes, (off_t)bytes);
    write_signals_release(&signals, number);
    spill->bytes += number == 0 ? bytes : 0;
    return number == 0 ? CONVAE_OK : refused(number);
}

convae_status spill_append(struct spill *spill, const void *values, size_t bytes)
{
    const struct write_signals signals = write_signals_hold();
    int number = 0;
    for (size_t done = 0; done < bytes && number == 0;) {
        const ssize_t count = pwrite(spill->descriptor, (const char *)values + done, bytes - done,
                                     (off_t)(spill->bytes + done));
        number = count < 0 && errno != EINTR ? errno : 0;
        done += count > 0 ? (size_t)count : 0;
    }
    write_signals_release(&signals, number);
    spill->bytes += round_up(bytes, LINE_BYTES);
    return number == 0 ? CONVAE_OK : refused(number);
}

convae_status spill_map(struct spill *spill)
{
    /* Kernels may read a vector past the last value. */
    TRY(spill_reserve(spill, LINE_BYTES));
    void *map =
        mmap(nullptr, spill->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, spill->descriptor, 0);
    if (map == MAP_FAILED)
        return refused(errno);
    spill->map = map;
    return CONVAE_OK;
}

void spill_touch(struct spill *spill, size_t bytes)
{
    if (atomic_fetch_add(&spill->touched, bytes + FAULT_BYTES) < spill->window)
        return;
    atomic_store(&spill->touched, 0);
    /* The pages of a shared map keep their contents, in the system's cache or on the disk. */
    madvise(spill->map, spill->bytes, MADV_DONTNEED);
}

convae_status holding_allocate(convae_context *context, size_t bytes, struct holding *holding)
{
    if (samples_claim(context, bytes)) {
        holding->claimed = bytes;
        holding->bytes = memory_new_raw(context, bytes, 1);
        return holding->bytes ? CONVAE_OK : CONVAE_ERROR_MEMORY;
    }
    TRY(spill_new(context, &holding->spill));
    TRY(spill_reserve(holding->spill, bytes));
    TRY(spill_map(holding->spill));
    holding->bytes = holding->spill->map;
    return CONVAE_OK;
}

void holding_release(convae_context *context, const struct holding *holding)
{
    memory_free(context, holding->spill ? nullptr : holding->bytes);
    spill_free(context, holding->spill);
    atomic_fetch_sub(&context->sample_bytes, holding->claimed);
}
