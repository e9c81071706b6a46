/*
 * Prints the class that a model gives to each sample of a file or a folder.
 *
 *     meson setup build && ninja -C build
 *     build/classify model.safetensors digits.npy
 */
#include <convae/convae.h>
#include <stdio.h>
#include <stdlib.h>

static convae_status print_classes(const convae_network *model, const convae_dataset *data)
{
    convae_dataset_info info = {.size = sizeof info};
    convae_status status = convae_dataset_get_info(data, &info);
    int32_t *classes = calloc(info.samples, sizeof *classes);
    if (status == CONVAE_OK)
        status = convae_network_classify_dataset(model, data, classes, nullptr, nullptr);
    for (size_t i = 0; status == CONVAE_OK && i < info.samples; i++)
        printf("%d\n", classes[i]);
    free(classes);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: classify MODEL DATA\n");
        return 2;
    }
    convae_context *context = nullptr;
    convae_network *model = nullptr;
    convae_dataset *data = nullptr;
    /* Every status but CONVAE_OK is true, so the first failure ends the chain. */
    const bool failed =
        convae_context_new(nullptr, &context) || convae_network_load(context, argv[1], &model) ||
        convae_dataset_open(context, argv[2], nullptr, &data) || print_classes(model, data);
    if (failed)
        fprintf(stderr, "%s\n", convae_last_error());

    convae_dataset_free(data);
    convae_network_free(model);
    convae_context_free(context);
    return failed;
}
