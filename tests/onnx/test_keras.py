"""Keras models as tf2onnx really writes them."""

import keras
import pytest
import tensorflow as tf
import tf2onnx
from keras import layers
from product import check_import, noise


def through(x, *stack):
    for layer in stack:
        x = layer(x)
    return x


def classifier(x):
    return through(
        x, layers.Rescaling(2.0, -1), layers.Conv2D(6, 3, 2, "same"), layers.BatchNormalization(),
        layers.ReLU(), layers.MaxPooling2D(2, padding="same"), layers.SeparableConv2D(5, 2),
        layers.AveragePooling2D(3, 1, "same"), layers.Flatten(), layers.Dropout(0.3),
        layers.Dense(9, "tanh"), layers.BatchNormalization(), layers.Dense(4, "softmax"),
    )  # fmt: skip


def auto_encoder(x):
    top = layers.Conv2D(4, 3, padding="same", activation="relu")(x)
    grown = through(
        top, layers.Conv2D(6, 4, 2, "same"), layers.LeakyReLU(0.2), layers.MaxPooling2D(),
        layers.UpSampling2D(), layers.Conv2DTranspose(4, 3, 2, "same"),
    )  # fmt: skip
    return layers.Conv2D(1, 1, activation="sigmoid")(layers.Concatenate()([top, grown]))


def residual(x):
    main = through(x, layers.ZeroPadding2D(((0, 2), (1, 1))), layers.DepthwiseConv2D(3))
    summed = layers.Add()([layers.Conv2D(5, 1)(main), layers.Conv2D(5, 1)(x)])
    smooth = layers.UpSampling2D(interpolation="bilinear")(layers.Cropping2D(1)(summed))
    means = [layers.GlobalAveragePooling2D()(smooth), layers.GlobalMaxPooling2D()(summed)]
    return layers.Dense(3)(layers.Concatenate()(means))


def planes(x):
    return through(
        x, layers.Reshape((8, 8, 1)), layers.Conv2D(3, 3), layers.Flatten(), layers.Dense(48),
        layers.Reshape((4, 4, 3)), layers.Conv2DTranspose(1, 2, 2), layers.Reshape((8, 8)),
    )  # fmt: skip


def signal(x):
    return through(
        x, layers.Conv1D(4, 3, padding="causal"), layers.MaxPooling1D(), layers.Softmax()
    )


SHAPES = {
    classifier: (18, 14, 3),
    auto_encoder: (12, 8, 1),
    residual: (7, 9, 3),
    planes: (8, 8),
    signal: (20, 2),
}


@pytest.mark.parametrize("opset", [11, 13, 18])
@pytest.mark.parametrize("design", SHAPES, ids=lambda design: design.__name__)
def test_converted_models(design, opset, tmp_path):
    keras.utils.set_random_seed(opset)
    inputs, x = keras.Input(SHAPES[design]), noise(4, *SHAPES[design])
    model = keras.Model(inputs, design(inputs))
    # Biases of zero would vanish from the graph.
    model.set_weights([array + abs(noise(*array.shape)) / 9 for array in model.get_weights()])
    signature = [tf.TensorSpec(inputs.shape, name="x")]
    graph, _ = tf2onnx.convert.from_function(tf.function(lambda x: model(x)), signature, opset)
    print(check_import(graph, x, tmp_path))
