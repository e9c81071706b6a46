"""A test that takes `seed` runs once for each of --seeds."""


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=100)


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("seeds")))
