/* convae.hpp frees all that it makes, passes options whole, and turns failures into exceptions. */
#include <convae/convae.hpp>

#include <array>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

/* Last, because its macro `fail` is also the name of a member of streams. */
#include <check.h>

namespace
{

std::atomic<long> blocks;

convae::context counting_context()
{
    convae_context_options options{};
    options.threads = 1;
    options.allocate = [](void *, size_t bytes) { return ++blocks, malloc(bytes); };
    options.release = [](void *, void *memory) { --blocks, free(memory); };
    return convae::make(convae_context_new, options);
}

/* Black and white images in turn, and a network to tell them apart. */
struct scene {
    static constexpr size_t samples = 16;
    static constexpr convae_shape shape{1, 8, 8};
    std::vector<float> pixels;
    std::vector<int32_t> labels;
    convae::context context = counting_context();
    convae::network network =
        convae::make(convae_network_parse, context, "input 1x8x8; dense 2; softmax", 1);
    convae::dataset data;

    scene()
    {
        for (size_t i = 0; i < samples; i++) {
            labels.push_back(static_cast<int32_t>(i % 2));
            pixels.insert(pixels.end(), size_t{shape.rows} * shape.columns, i % 2);
        }
        data = convae::make(convae_dataset_wrap, context, samples, &shape, CONVAE_TYPE_FLOAT32,
                            pixels.data(), labels.data());
    }
};

convae_train_options options_with(auto &callback)
{
    convae_train_options options{};
    options.steps = 50;
    convae::on_progress(options, callback);
    return options;
}

template <class Exception> Exception thrown_by(auto action)
{
    try {
        action();
    } catch (const Exception &exception) {
        return exception;
    }
    ck_abort_msg("nothing was thrown");
    abort();
}

void nothing_is_left()
{
    ck_assert_int_eq(blocks, 0);
}

START_TEST(values_come_back_as_in_c)
{
    const scene made;
    ck_assert_int_gt(blocks, 0);
    ck_assert_uint_eq(convae::get(convae_context_get_info, made.context).threads, 1);
    ck_assert_uint_eq(convae::get(convae_network_get_info, made.network).parameters, 64 * 2 + 2);
    ck_assert_str_eq(convae::get(convae_network_get_layer_info, made.network, 1).kind, "softmax");

    const std::array names{"black", "white"};
    convae::call(convae_network_set_class_names, made.network, names.data(), names.size());
    const std::filesystem::path path = "named.safetensors";
    convae::call(convae_network_save, made.network, path);
    const auto loaded = convae::make(convae_network_load, made.context, path.string());
    ck_assert_str_eq(convae::call(convae_network_class_name, loaded, 1), "white");
}
END_TEST

START_TEST(failures_are_thrown_with_their_status_and_message)
{
    const auto error = thrown_by<convae::error>([] {
        const scene made;
        (void)convae::make(convae_network_load, made.context, "absent.safetensors");
    });
    ck_assert_int_eq(error.status(), CONVAE_ERROR_FILE);
    ck_assert(std::string(error.what()).contains("absent.safetensors"));

    const auto empty = thrown_by<convae::error>(
        [] { (void)convae::get(convae_network_get_info, convae::network()); });
    ck_assert_int_eq(empty.status(), CONVAE_ERROR_ARGUMENT);
}
END_TEST

START_TEST(a_trainer_and_a_report_keep_their_network)
{
    scene made;
    uint64_t steps = 0;
    auto watch = [&](const convae_progress &progress) { return steps = progress.step, false; };
    auto trainer = convae::make(convae_trainer_new, made.network, options_with(watch));
    const std::weak_ptr network = std::exchange(made.network, nullptr);
    convae::call(convae_trainer_fit, trainer, made.data);
    ck_assert_uint_eq(steps, 50);

    auto report = convae::make(convae_report_new, network.lock(), made.data, CONVAE_LOSS_DEFAULT);
    trainer.reset();
    ck_assert(!network.expired());
    ck_assert_double_eq(convae::get(convae_report_get_evaluation, report).error_percent, 0);
    const std::weak_ptr watcher = report;
    report.reset();
    ck_assert(network.expired());
}
END_TEST

START_TEST(what_a_callback_throws_reaches_the_caller_once)
{
    const scene made;
    const auto refuse = [](const convae_progress &) -> bool { throw 42; };
    const auto trainer = convae::make(convae_trainer_new, made.network, options_with(refuse));
    ck_assert_int_eq(thrown_by<int>([&] { convae::call(convae_trainer_fit, trainer, made.data); }),
                     42);
    convae::check(CONVAE_OK);

    const auto job = [&] {
        (void)convae::make(convae_classifier_train, made.data, nullptr, options_with(refuse));
    };
    ck_assert_int_eq(thrown_by<int>(job), 42);
}
END_TEST

START_TEST(cancelling_throws_unless_that_would_lose_a_network)
{
    const scene made;
    const auto cancel = [](const convae_progress &progress) { return progress.step > 0; };
    const auto trainer = convae::make(convae_trainer_new, made.network, options_with(cancel));
    const auto error =
        thrown_by<convae::error>([&] { convae::call(convae_trainer_fit, trainer, made.data); });
    ck_assert_int_eq(error.status(), CONVAE_CANCELLED);

    convae_classifier_options design{};
    design.stack = CONVAE_CHOICE_NO;
    const auto classifier =
        convae::make(convae_classifier_train, made.data, design, options_with(cancel));
    ck_assert_str_eq(convae::get(convae_network_get_info, classifier).job, "classifier");
}
END_TEST

} // namespace

extern "C" void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, nullptr, nothing_is_left);
    tcase_add_test(tests, values_come_back_as_in_c);
    tcase_add_test(tests, failures_are_thrown_with_their_status_and_message);
    tcase_add_test(tests, a_trainer_and_a_report_keep_their_network);
    tcase_add_test(tests, what_a_callback_throws_reaches_the_caller_once);
    tcase_add_test(tests, cancelling_throws_unless_that_would_lose_a_network);
}
