"""Threads, signals and forks."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import convae


def test_other_threads_run_during_a_call():
    """With so long an interval, only a call that lets go of the lock gives them a turn."""
    network, images = convae.Network("vgg-small"), np.zeros((64, 3, 32, 32), np.float32)
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        thread.start()
        go.set()
        assert any(network.predict(images) is None or ran for _ in range(50))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_readers_do_not_wait_for_each_other(network, bars):
    with ThreadPoolExecutor(1) as pool, network._guard.reading():
        assert pool.submit(network.predict, bars[0]).result(timeout=30).shape == (96, 2)


def test_readers_see_only_whole_changes():
    network = convae.Network("input 256x1x1; dense 256 name=a; dense 256 name=b")
    states = [
        {name: np.full_like(array, value) for name, array in network.weights().items()}
        for value in (0, 1)
    ]
    network.set_weights(states[0])
    done = threading.Event()

    def read():
        seen = set()
        while not done.is_set() or not seen:
            seen.update(network.predict(np.ones((4, 256), np.float32)).flat)
        return seen

    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(read) for _ in range(3)]
        for turn in range(100):
            network.set_weights(states[turn % 2])
        done.set()
        assert set().union(*(reader.result() for reader in readers)) <= {0, 257 * 256 + 1}


def test_threads_that_train_one_network_take_turns(network, bars):
    alone = network.copy()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: network.fit(*bars, epochs=5), range(4)))
    for _ in range(4):
        alone.fit(*bars, epochs=5)
    np.testing.assert_equal(network.weights(), alone.weights())


def interrupt_soon():
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()


@pytest.fixture
def ctrl_c():
    """A shell's background jobs ignore the signal, and then Python sets no handler."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield interrupt_soon
    signal.signal(signal.SIGINT, handler)


def test_ctrl_c_stops_training_and_keeps_its_steps(network, bars, ctrl_c):
    network.fit(*bars, steps=1)
    before = network.evaluate(*bars).loss
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()
        network.fit(*bars, epochs=10**8, schedule="constant")
    network.fit(*bars, steps=5)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(network.evaluate, *bars).result(timeout=30).loss < before


def test_ctrl_c_stops_a_long_prediction(ctrl_c):
    """Unbroken, this would take hours."""
    network = convae.Network("input 1x1x1; upsample 128; conv 64 3; conv 64 3; globalavg")
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()
        network.predict(np.zeros((10**6, 1), np.float32))


def test_an_interruption_at_any_moment_is_heard_and_leaves_no_lock_held(network, bars, random):
    def use():
        trainer.step(bars[0][:1], [0])
        network.predict(bars[0][:1])

    trainer = convae.Trainer(network)
    gc.collect()  # Other tests' garbage may have finalisers, which swallow exceptions.
    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    tracebacks = []  # An interactive session keeps them, and whatever they refer to.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(use).result()
        for delay in random.uniform(1e-5, 3e-4, 500):
            try:
                signal.setitimer(signal.ITIMER_REAL, delay)
                for _ in range(10**5):
                    use()
            except KeyboardInterrupt as interruption:
                tracebacks.append(interruption)
        signal.signal(signal.SIGALRM, handler)
        pool.submit(use).result(timeout=30)
    assert len(tracebacks) == 500


def test_an_exception_in_a_log_handler_is_not_lost(network, bars, caplog):
    def fail(_):
        raise KeyboardInterrupt

    logger = logging.getLogger("convae")
    logger.addFilter(fail)
    with caplog.at_level(logging.INFO, "convae"), pytest.raises(KeyboardInterrupt):
        try:
            network.fit(*bars, epochs=10**8)
        finally:
            logger.removeFilter(fail)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork")
def test_a_forked_child_trains_what_another_thread_was_reading(network, bars):
    network.fit(*bars, epochs=1)
    with ThreadPoolExecutor(1) as pool:
        lock = pool.submit(lambda: (held := network._guard.reading(), held.acquire())[0]).result()
        child = multiprocessing.get_context("fork").Process(
            target=lambda: network.fit(*bars, epochs=2), daemon=True
        )
        child.start()
        child.join(30)
        pool.submit(lock.release)
    assert child.exitcode == 0
