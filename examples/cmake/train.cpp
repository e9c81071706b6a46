/*
 * Trains a LeNet from C++, and tests it.
 *
 *     cmake -B build && cmake --build build
 *     build/train mnist/ model.safetensors
 */
#include <convae/convae.hpp>
#include <print>

int main(int argc, char **argv)
try {
    if (argc != 3) {
        std::println(stderr, "usage: train DATA MODEL");
        return 2;
    }
    const uint64_t seed = 1;
    const auto context = convae::make(convae_context_new, nullptr);
    const auto lenet = convae::make(convae_network_open, context, "lenet-relu", seed);
    const auto images = convae::make(convae_dataset_open, context, argv[1], nullptr);

    const auto show = [](const convae_progress &progress) {
        if (progress.epoch_ended)
            std::println("epoch {}: loss {:.4f}", progress.epoch, progress.loss);
        return false;
    };
    convae_train_options options{};
    options.epochs = 3;
    convae::on_progress(options, show);
    convae::call(convae_trainer_fit, convae::make(convae_trainer_new, lenet, options), images);
    convae::call(convae_network_save, lenet, argv[2]);

    convae_dataset_options test_split{};
    test_split.split = CONVAE_SPLIT_TEST;
    const auto test = convae::make(convae_dataset_open, context, argv[1], test_split);
    const auto result = convae::get(convae_network_evaluate, lenet, test, CONVAE_LOSS_DEFAULT);
    std::println("test error {:.2f}%", result.error_percent);
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
}
