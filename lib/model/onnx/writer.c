/* Making the messages for nodes, initializers and ports. */
#include "model/onnx/writer.h"

#include <stdio.h>

/* A list doubles whenever its count is a power of two, so it needs no note of its capacity. */
static void *with_room(struct arena *arena, void *items, size_t count)
{
    if (count & (count - 1))
        return items;
    void *larger = arena_new(arena, size_max(2 * count, 1), sizeof(void *));
    return larger && count > 0 ? memcpy(larger, items, count * sizeof(void *)) : larger;
}

/* Appends a copy of a message to a repeated field. */
#define APPEND(arena, items, count, message)                                                       \
    do {                                                                                           \
        void *const room = with_room(arena, (void *)(items), count);                               \
        void *const copy = arena_copy(arena, &(message), 1, sizeof(message));                      \
        if (room && copy) {                                                                        \
            (items) = (typeof(items))room;                                                         \
            (items)[(count)++] = copy;                                                             \
        }                                                                                          \
    } while (0)

/* The number makes it unique, and no array's name ends in one. */
static char *new_name(struct writer *writer, const char *what)
{
    const size_t bytes = strlen(writer->scope) + strlen(what) + sizeof "/_18446744073709551615";
    char *name = arena_new(writer->arena, bytes, 1);
    if (!name)
        return "";
    (void)snprintf(name, bytes, "%s/%s_%zu", writer->scope, what, writer->names++);
    return name;
}

static Onnx__Attribute attribute_of(struct arena *arena, const struct setting *setting)
{
    Onnx__Attribute attribute = ONNX__ATTRIBUTE__INIT;
    attribute.name = (char *)setting->name;
    attribute.text = (char *)setting->text;
    attribute.n_integers = setting->list.count;
    attribute.integers =
        arena_copy(arena, setting->list.items, setting->list.count, sizeof(int64_t));
    attribute.real = setting->real;
    attribute.integer = setting->integer;
    attribute.type = setting->list.count > 0 ? ATTRIBUTE_INTEGERS
                     : setting->text         ? ATTRIBUTE_TEXT
                     : setting->real != 0    ? ATTRIBUTE_REAL
                                             : ATTRIBUTE_INTEGER;
    attribute.has_type = true;
    attribute.has_real = attribute.type == ATTRIBUTE_REAL;
    attribute.has_integer = attribute.type == ATTRIBUTE_INTEGER;
    return attribute;
}

const char *writer_apply(struct writer *writer, const struct operation *operation)
{
    struct arena *arena = writer->arena;
    Onnx__Node node = ONNX__NODE__INIT;
    char *outputs[2] = {node.name = new_name(writer, operation->op_type)};
    if (operation->second_output)
        *operation->second_output = outputs[1] = new_name(writer, "indices");
    node.op_type = (char *)operation->op_type;
    node.n_outputs = operation->second_output ? 2 : 1;
    node.outputs = (char **)arena_copy(arena, (void *)outputs, node.n_outputs, sizeof(char *));
    while (node.n_inputs < COUNT_OF(operation->inputs) && operation->inputs[node.n_inputs])
        node.n_inputs++;
    node.inputs =
        (char **)arena_copy(arena, (const void *)operation->inputs, node.n_inputs, sizeof(char *));
    for (size_t i = 0; i < COUNT_OF(operation->settings) && operation->settings[i].name; i++) {
        const Onnx__Attribute attribute = attribute_of(arena, &operation->settings[i]);
        APPEND(arena, node.attributes, node.n_attributes, attribute);
    }
    APPEND(arena, writer->graph.nodes, writer->graph.n_nodes, node);
    return node.name;
}

static size_t count_of(struct integers dims)
{
    size_t count = 1;
    for (size_t axis = 0; axis < dims.count; axis++)
        count *= (size_t)dims.items[axis];
    return count;
}

/* `values` must lie in the arena. */
static const char *add_initializer(struct writer *writer, char *name, int32_t type,
                                   struct integers dims, void *values)
{
    Onnx__Tensor tensor = ONNX__TENSOR__INIT;
    const size_t each = type == ELEMENT_FLOAT ? sizeof(float) : sizeof(int64_t);
    tensor.name = name ? name : new_name(writer, "constant");
    tensor.has_type = tensor.has_raw = true;
    tensor.type = type;
    tensor.n_dims = dims.count;
    tensor.dims = arena_copy(writer->arena, dims.items, dims.count, sizeof *dims.items);
    tensor.raw = (ProtobufCBinaryData){count_of(dims) * each, values};
    APPEND(writer->arena, writer->graph.initializers, writer->graph.n_initializers, tensor);
    return tensor.name;
}

const char *writer_integers(struct writer *writer, struct integers list)
{
    return add_initializer(writer, nullptr, ELEMENT_INT64, INTEGERS((int64_t)list.count),
                           arena_copy(writer->arena, list.items, list.count, sizeof *list.items));
}

const char *writer_floats(struct writer *writer, struct integers dims, const float *values)
{
    return add_initializer(writer, nullptr, ELEMENT_FLOAT, dims,
                           arena_copy(writer->arena, values, count_of(dims), sizeof *values));
}

const char *writer_filled(struct writer *writer, struct integers dims, float value)
{
    float *values = arena_new(writer->arena, count_of(dims), sizeof *values);
    for (size_t i = 0, count = count_of(dims); values && i < count; i++)
        values[i] = value;
    return add_initializer(writer, nullptr, ELEMENT_FLOAT, dims, values);
}

const char *writer_array(struct writer *writer, const struct array *array, struct integers dims)
{
    if (dims.count == 0) {
        for (; dims.count < array->rank; dims.count++)
            dims.items[dims.count] = array->dimensions[dims.count];
    }
    float *values = arena_new(writer->arena, array_values(array), sizeof *values);
    if (values)
        array_export(array, writer->network->values, values);
    return add_initializer(writer, array->name, ELEMENT_FLOAT, dims, values);
}

void writer_port(struct writer *writer, const char *name, convae_shape shape, uint32_t rank,
                 Onnx__Port ***ports, size_t *count)
{
    struct arena *arena = writer->arena;
    const convae_shape written = shape_as_written(shape, rank);
    const uint32_t sizes[] = {SHAPE_FIELDS(written)};
    Onnx__Shape dims = ONNX__SHAPE__INIT;
    Onnx__Dimension batch = ONNX__DIMENSION__INIT;
    batch.symbol = "batch";
    APPEND(arena, dims.dims, dims.n_dims, batch);
    for (size_t axis = 0; axis < COUNT_OF(sizes); axis++) {
        Onnx__Dimension dimension = ONNX__DIMENSION__INIT;
        dimension.has_size = true;
        dimension.size = sizes[axis];
        if (sizes[axis] > 0)
            APPEND(arena, dims.dims, dims.n_dims, dimension);
    }
    Onnx__TensorType tensor = ONNX__TENSOR_TYPE__INIT;
    Onnx__Type type = ONNX__TYPE__INIT;
    Onnx__Port port = ONNX__PORT__INIT;
    tensor.has_element = true;
    tensor.element = ELEMENT_FLOAT;
    tensor.shape = arena_copy(arena, &dims, 1, sizeof dims);
    type.tensor = arena_copy(arena, &tensor, 1, sizeof tensor);
    port.name = (char *)name;
    port.type = arena_copy(arena, &type, 1, sizeof type);
    APPEND(arena, *ports, *count, port);
}
