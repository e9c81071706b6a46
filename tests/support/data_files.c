/* Writing small data files, and looking at the data sets that come of them. */
#include "support/data_files.h"

#include "tensor/shape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void write_idx_images(const char *path, uint8_t count, uint8_t first)
{
    uint8_t bytes[16 + 6 * UINT8_MAX] = {0, 0, 8, 3, 0, 0, 0, count, 0, 0, 0, 2, 0, 0, 0, 3};
    for (int i = 0; i < 6 * count; i++)
        bytes[16 + i] = (uint8_t)(first + i);
    write_file(path, bytes, 16 + 6 * (size_t)count);
}

void write_idx_labels(const char *path, uint8_t count, uint8_t first)
{
    uint8_t bytes[8 + UINT8_MAX] = {0, 0, 8, 1, 0, 0, 0, count};
    for (int i = 0; i < count; i++)
        bytes[8 + i] = (uint8_t)(first + i);
    write_file(path, bytes, 8 + (size_t)count);
}

void write_npy_as(const char *path, uint8_t version, const char *header, const void *values,
                  size_t bytes)
{
    const size_t length = strlen(header);
    const uint8_t start[12] = {0x93, 'N', 'U', 'M', 'P', 'Y', version, 0, (uint8_t)length};
    const size_t start_length = version == 1 ? 10 : 12;
    char *file = malloc(start_length + length + bytes);
    ck_assert(file && length <= UINT8_MAX);
    memcpy(mempcpy(mempcpy(file, start, start_length), header, length), values, bytes);
    write_file(path, file, start_length + length + bytes);
    free(file);
}

void write_npy(const char *path, const char *type, const char *shape, const void *values,
               size_t bytes)
{
    char header[200];
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }\n",
             type, shape);
    write_npy_as(path, 1, header, values, bytes);
}

convae_dataset_info data_info_of(const convae_dataset *dataset)
{
    convae_dataset_info info = {.size = sizeof info};
    ASSERT_OK(convae_dataset_get_info(dataset, &info));
    return info;
}

float *samples_of(const convae_dataset *dataset, convae_shape shape)
{
    const size_t samples = data_info_of(dataset).samples;
    float *values = calloc(samples * shape_values(shape), sizeof *values);
    convae_tensor *batch = nullptr;
    ASSERT_OK(convae_tensor_wrap(sandbox, samples, &shape, values, &batch));
    ASSERT_OK(convae_dataset_read(dataset, 0, batch, nullptr));
    convae_tensor_free(batch);
    return values;
}

convae_status try_open(const char *path, convae_dataset_options options)
{
    options.size = sizeof options;
    convae_dataset *dataset = nullptr;
    const convae_status status = convae_dataset_open(sandbox, path, &options, &dataset);
    ck_assert((status == CONVAE_OK) == (dataset != nullptr));
    convae_dataset_free(dataset);
    return status;
}
