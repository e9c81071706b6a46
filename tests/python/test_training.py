import gc
import typing
from unittest.mock import Mock

import numpy as np
import pytest

import convae
from convae import _options
from convae._library import ffi


def words(options):
    for name, value in options.items():
        yield from (f"--{name.replace('learning_rate', 'lr').replace('_', '-')}", value)


@pytest.mark.parametrize(
    "options",
    [
        {"epochs": 2},
        {"steps": 7, "batch": 5, "optimizer": "sgd", "momentum": 0.5, "learning_rate": 0.01},
        {"epochs": 2, "weight_decay": 0, "momentum": 0, "schedule": "annealed", "loss": "mse"},
        {"epochs": 3, "validation": 0.25, "label_smoothing": 0.1, "augment": "affine"},
        {"epochs": 1, "shift": 0.1, "rotation": 5, "scale": 0.2, "squeeze": 0.3, "shear": 0.4},
    ],
)
def test_it_trains_to_the_commands_very_bits(tmp_path, network, bars, command, options):
    start, end, images, labels = (tmp_path / name for name in ("start", "end", "x.npy", "y.npy"))
    network.save(start)
    np.save(images, bars[0])
    np.save(labels, bars[1])
    (result,) = command(
        "train", start, images, "--labels", labels, "-o", end, "--seed", 5, *words(options)
    )
    last = network.fit(*bars, seed=5, **options)[-1]
    np.testing.assert_equal(network.weights(), convae.load(end).weights())
    assert (last.step, last.loss) == (result["steps"], pytest.approx(result["loss"]))


@pytest.mark.parametrize(
    ("fields", "structs"),
    [
        (_options.TrainOptions, ["train"]),
        (_options.StackOptions, ["stack"]),
        (_options.ContextOptions, ["context"]),
        (_options.FileOptions, ["dataset"]),
        (_options.PageOptions, ["html"]),
        (_options.DesignOptions, ["classifier", "denoiser", "inspector", "reader"]),
    ],
)
def test_every_option_and_word_is_the_headers(fields, structs):
    known = {name for each in structs for name, _ in ffi.typeof(f"convae_{each}_options").fields}
    assert set(fields.__annotations__) <= known
    for name, annotation in fields.__annotations__.items():
        literal = typing.get_args(annotation)[0]
        if typing.get_origin(literal) is typing.Literal:
            values = {_options.enum_value(name, literal, word) for word in typing.get_args(literal)}
            assert values | {0} == set(ffi.typeof(f"convae_{name}").elements)


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"epoch": 3}, TypeError, "no option 'epoch', only epochs"),
        ({"epochs": 0}, ValueError, "epochs: it must be above 0"),
        ({"epochs": 2.5}, TypeError, "epochs"),
        ({"learning_rate": 0}, ValueError, "learning_rate"),
        ({"learning_rate": "0.1"}, TypeError, "learning_rate"),
        ({"momentum": -1}, ValueError, "momentum"),
        ({"batch": 2**32}, ValueError, "batch"),
        ({"seed": -1}, ValueError, "seed"),
        ({"optimizer": "adam"}, ValueError, "'sgd', 'adamw', .* not 'adam'"),
        ({"progress": True}, TypeError, "progress"),
        ({"epochs": 1, "steps": 1}, ValueError, "only one"),
    ],
)
def test_wrong_options_are_refused(network, bars, options, kind, message):
    with pytest.raises(kind, match=message):
        network.fit(*bars, **options)


def test_progress_stops_a_run_only_by_raising(network, bars):
    def stop(progress):
        if progress.epoch == 3:
            raise StopIteration
        return True

    assert [each.epoch for each in network.fit(*bars, epochs=9, progress=stop)] == [1, 2, 3]
    with pytest.raises(ZeroDivisionError):
        network.fit(*bars, epochs=10**6, progress=lambda _: 1 / 0)
    assert len(network.fit(*bars, epochs=2)) == 2


def test_an_interrupted_run_resumes_to_the_same_bits(tmp_path, network, bars):
    def interrupt(progress):
        if progress.epoch == 3:
            raise KeyboardInterrupt

    unbroken, anew = network.copy(), network.copy()
    unbroken.fit(*bars, epochs=6)
    options = {"epochs": 6, "checkpoint": tmp_path / "run", "checkpoint_seconds": 60}
    with pytest.raises(KeyboardInterrupt):
        network.fit(*bars, **options, progress=interrupt)
    with pytest.raises(convae.StateError):
        anew.fit(*bars, **options, seed=1)
    for resumed in network, anew:
        assert [each.epoch for each in resumed.fit(*bars, **options)] == [4, 5, 6]
        np.testing.assert_equal(resumed.weights(), unbroken.weights())


def test_loading_counts_against_the_minutes(network, bars, monkeypatch):
    monkeypatch.setattr(convae._dataset, "time", Mock(monotonic=Mock(side_effect=[0, 3600])))
    trainer = Mock()
    monkeypatch.setattr(convae._network, "Trainer", trainer)
    network.fit(*bars, minutes=90, minutes_spent=5)
    trainer.assert_called_once_with(network, minutes=90, minutes_spent=65)


def test_progress_may_read_the_network_but_not_change_it(network, bars):
    undisturbed, losses = network.copy(), []
    undisturbed.fit(*bars, epochs=4)
    network.fit(*bars, epochs=4, progress=lambda _: losses.append(network.evaluate(*bars).loss))
    np.testing.assert_equal(network.weights(), undisturbed.weights())
    assert losses[0] > losses[-1] == network.evaluate(*bars).loss
    with pytest.raises(convae.StateError, match="callback"):
        network.fit(*bars, progress=lambda _: network.freeze("c"))


def test_a_loop_of_ones_own_follows_calculus(random):
    network = convae.Network("input 3x1x1; dense 2 name=d")
    trainer = convae.Trainer(network, optimizer="sgd", learning_rate=0.5)
    x, wanted = random.normal(size=(4, 3)), random.normal(size=(4, 2))
    weights = network.weights()
    errors = x @ weights["d.weight"].T + weights["d.bias"] - wanted
    slopes = errors.T @ x / errors.size

    assert trainer.compute_gradients(x, targets=wanted) == pytest.approx((errors**2).mean() / 2)
    np.testing.assert_allclose(trainer.gradients()["d.weight"], slopes, atol=1e-6)
    trainer.backward(2 * (trainer.forward(x) - wanted) / errors.size)
    np.testing.assert_allclose(trainer.gradients()["d.weight"], 2 * slopes, atol=1e-6)

    with pytest.raises(convae.ArgumentError, match="3 targets for 4"):
        trainer.step(x, targets=wanted[1:])
    trainer.set_gradients({"d.bias": [1, -1]})
    trainer.set_learning_rate(0.25)
    trainer.update()
    np.testing.assert_allclose(network.weights()["d.bias"], weights["d.bias"] - [0.25, -0.25])


def test_steps_scale_bytes_as_data_sets_do(network, bars):
    images, labels = bars
    loss = network.evaluate(images, labels).loss
    trainer = convae.Trainer(network, optimizer="sdlm")
    trainer.estimate_curvature(images)
    assert trainer.step(images, labels) == pytest.approx(loss)
    assert trainer.step(images / 255, labels) < loss


def test_a_trainer_is_freed_before_its_network_even_in_a_cycle(monkeypatch):
    freed, real = [], convae._library.lib
    spies = {
        name: lambda pointer, name=name: (freed.append(name), getattr(real, name)(pointer))
        for name in ("convae_trainer_free", "convae_network_free")
    }
    monkeypatch.setattr(convae._library, "lib", Mock(wraps=real, **spies))
    network = convae.Network("input 3x1x1; dense 2")
    network.trainer = convae.Trainer(network)
    del network
    gc.collect()
    gc.collect()
    assert freed == list(spies)


def test_a_stack_gives_the_commands_very_bits(tmp_path, network, bars, command):
    start, end, images = (tmp_path / name for name in ("start", "end", "x.npy"))
    network.save(start)
    np.save(images, bars[0])
    options = ["--steps", 40, "--seed", 2, "--corruption", "gaussian", "--untied"]
    command("pretrain", start, images, "-o", end, *options)

    stack = convae.Stack(network, stages=["c"], noise="gaussian", untied=True, seed=2)
    stack.fit(bars[0], steps=40, seed=2)
    stack.initialise(network)
    np.testing.assert_equal(network.weights(), convae.load(end).weights())
    (stage,) = stack.stages
    assert (stage.layer, stage.code_layer, stage.code_shape) == ("c", "p", (4, 5, 5))
    assert stage.loss_after < stage.loss_before
    assert np.array_equal(stack.encode(bars[0]), network.predict(bars[0], "p"))
    assert stack.unroll().output_shape == (1, 12, 12)
