/* The rounds of a trial, and what must hold after each. */
#include "faults/trial.h"

#include "train/digest.h"
#include "train/stack.h"

#include <dirent.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct handles scene, made;

static size_t first_descriptors;
static struct trial *rehearsing; /* The trial whose unbroken run is under way, or NULL. */

static size_t count_entries(const char *path)
{
    size_t count = 0;
    DIR *folder = opendir(path);
    ck_assert_ptr_nonnull(folder);
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static void free_handles(struct handles *handles)
{
    convae_readings_free(handles->readings);
    convae_curve_free(handles->curve);
    convae_report_free(handles->report);
    convae_stack_free(handles->stack);
    convae_trainer_free(handles->trainer);
    convae_dataset_free(handles->data);
    convae_tensor_free(handles->inputs);
    convae_tensor_free(handles->outputs);
    convae_network_free(handles->network);
    convae_layer_free(handles->layer);
    convae_context_free(handles->context);
    *handles = (struct handles){};
}

convae_context_options fallible_options(void)
{
    return *SIZED(convae_context_options, .threads = 3, .allocate = fault_allocate,
                  .release = fault_release);
}

static void *allocate_json(size_t bytes)
{
    return fault_allocate(nullptr, bytes);
}

static void release_json(void *memory)
{
    fault_release(nullptr, memory);
}

static uint32_t fingerprint(const convae_network *network)
{
    if (!network)
        return 0;
    const char *settings = network->job_settings ? network->job_settings : "";
    uint32_t digest = digest_texts(digest_layers(network), &settings, 1);
    digest = digest_bytes(digest, network->values, network->value_count * sizeof(float));
    digest = digest_bytes(digest, network->scales, network->input.channels * sizeof(float));
    return digest + digest_inputs_and_classes(network);
}

/* A stack that has not been trained counts as none. */
static uint32_t fingerprint_scene(void)
{
    const convae_stack *stack = scene.stack;
    uint32_t digest = fingerprint(scene.network);
    if (stack && fingerprint(stack->network) != digest)
        digest += fingerprint(stack->network);
    for (size_t i = 0; stack && i < stack->trained_stages; i++) {
        const struct stage *stage = &stack->stages[i];
        const double figures[] = {stage->loss_before, stage->loss_after, stage->rescaled,
                                  stage->decoder[0]};
        digest = digest_bytes(digest, figures, sizeof figures);
    }
    return digest;
}

static void note_state([[maybe_unused]] void *user, const convae_step_profile *step)
{
    if (!rehearsing || strcmp(step->pass, "update") != 0)
        return;
    ck_assert_uint_lt(rehearsing->state_count, MOST_STATES);
    rehearsing->states[rehearsing->state_count++] = fingerprint_scene();
}

static void enter(void)
{
    json_set_alloc_funcs(allocate_json, release_json);
    first_descriptors = count_entries("/proc/self/fd");
    convae_context_options options = fallible_options();
    options.profile = note_state;
    ASSERT_OK(convae_context_new(&options, &scene.context));
}

static void leave(void)
{
    free_handles(&scene);
    ck_assert_uint_eq(fault_live_blocks(), 0);
    ck_assert_uint_eq(count_entries("/proc/self/fd"), first_descriptors);
}

void use_trials(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_checked_fixture(tests, enter, leave);
}

void set_scene(const char *description)
{
    convae_network_info info = {.size = sizeof info};
    int32_t labels[SAMPLES];
    struct random random = {1};
    ASSERT_OK(convae_network_parse(scene.context, description, 1, &scene.network));
    ASSERT_OK(convae_network_get_info(scene.network, &info));
    ASSERT_OK(convae_tensor_new(scene.context, SAMPLES, &info.input, &scene.inputs));
    ASSERT_OK(convae_tensor_new(scene.context, SAMPLES, &info.output, &scene.outputs));
    float *values = convae_tensor_values(scene.inputs);
    for (size_t i = 0; i < SAMPLES * shape_values(info.input); i++)
        values[i] = random_between(&random, 0, 1);
    for (int i = 0; i < SAMPLES; i++)
        labels[i] = i % 2;
    ASSERT_OK(convae_dataset_wrap(scene.context, SAMPLES, &info.input, CONVAE_TYPE_FLOAT32, values,
                                  labels, &scene.data));
}

static void start_again(struct trial *trial)
{
    if (!trial->start) {
        ASSERT_OK(convae_network_copy(scene.network, &trial->start));
        rehearsing = trial;
    }
    free_handles(&(struct handles){
        .network = scene.network, .trainer = scene.trainer, .stack = scene.stack});
    scene.trainer = nullptr;
    scene.stack = nullptr;
    ASSERT_OK(convae_network_copy(trial->start, &scene.network));
}

bool trial_begins(struct trial *trial)
{
    if (trial->kind == FAULT_KINDS) {
        convae_network_free(trial->start);
        return false;
    }
    if (trial->trains)
        start_again(trial);
    write_text(OUT, "old");
    trial->files = count_entries(".");
    trial->fingerprint = fingerprint_scene();
    error_set("%s", "");
    if (!rehearsing)
        fault_arm(trial->kind, trial->skipped);
    return true;
}

static bool is_old(const char *path)
{
    size_t length;
    char *bytes = read_file(path, &length);
    const bool same = length == strlen("old") && strcmp(bytes, "old") == 0;
    free(bytes);
    return same;
}

static bool is_whole(const struct trial *trial, uint32_t state)
{
    bool is_known = state == trial->fingerprint;
    for (size_t i = 0; trial->kind != FAULT_NULL && i < trial->state_count; i++)
        is_known |= state == trial->states[i];
    return is_known;
}

/* What is wrong after a failure, or NULL. */
static const char *failure_fault(const struct trial *trial, convae_status status)
{
    static const convae_status statuses[FAULT_KINDS] = {
        [FAULT_NULL] = CONVAE_ERROR_ARGUMENT,
        [FAULT_ALLOCATION] = CONVAE_ERROR_MEMORY,
        [FAULT_READ] = CONVAE_ERROR_FILE,
        [FAULT_WRITE] = CONVAE_ERROR_FILE,
    };
    if (status != statuses[trial->kind])
        return "gave the wrong status";
    if (!*convae_last_error())
        return "left no message";
    if (memcmp(&made, &(struct handles){}, sizeof made) != 0)
        return "made a handle";
    if (!is_whole(trial, fingerprint_scene()))
        return trial->trains ? "left what no whole step does" : "changed the network";
    return is_old(OUT) ? nullptr : "changed the file";
}

static uint32_t digest_result(const struct trial *trial)
{
    if (trial->trains)
        return fingerprint_scene();
    return fingerprint(made.network) + (made.data ? digest_data(made.data) : 0);
}

/*
 * Work goes on with fewer threads, a file that could not be read may be tried again, and a saved
 * one need not wait for its folder's sync.
 */
static bool may_succeed(const struct trial *trial)
{
    if (trial->result)
        return digest_result(trial) == trial->result && trial->kind != FAULT_NULL;
    const bool has_saved = !is_old(OUT) || access(CHECKPOINT, F_OK) == 0;
    return trial->kind == FAULT_THREAD || (trial->kind > FAULT_THREAD && has_saved);
}

static const char *find_fault(struct trial *trial, convae_status status, bool has_struck)
{
    if (status != CONVAE_OK)
        return has_struck ? failure_fault(trial, status) : "failed without a fault";
    if (*convae_last_error())
        return "succeeded, but changed the last message";
    if (has_struck)
        return may_succeed(trial) ? nullptr : "hid the fault";
    if (trial->trains && trial->result && digest_result(trial) != trial->result)
        return "ended otherwise than an unbroken run";
    trial->result = digest_result(trial);
    return nullptr;
}

/* Unless EVERY_FAULT is set, a long call's later events are only sampled. */
static size_t next_event(size_t event)
{
    return event + 1 + (getenv("EVERY_FAULT") ? 0 : event / 12);
}

void trial_ends(struct trial *trial, convae_status status)
{
    static const char *const events[] = {"argument", "allocation", "thread", "read", "write"};
    const bool has_struck = fault_disarm() && !rehearsing;
    const char *fault = find_fault(trial, status, has_struck);
    (void)unlink(CHECKPOINT);
    if (!fault && count_entries(".") != trial->files)
        fault = "left a file";
    ck_assert_msg(!fault, "%.*s %s at %s %zu: status %d, %s", (int)strcspn(trial->call, "("),
                  trial->call, fault, events[trial->kind], trial->skipped, status,
                  convae_last_error());
    free_handles(&made);
    trial->skipped = has_struck ? next_event(trial->skipped) : 0;
    trial->kind += !has_struck && !rehearsing;
    rehearsing = nullptr;
}
