"""Draws networks that no one has tuned for. A seed always gives the same ones."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random

Lines = Iterator[str]
WIDTHS = [8, 12, 16, 20, 24, 32, 40, 48, 56, 64, 72, 96]


def activation(rng: Random) -> str:
    return rng.choice(["relu", "relu", "leaky", "tanh", "stanh"])


def conv(rng: Random, maps: int, options: str = "") -> str:
    """A convolution that keeps the size, unless it is given a stride."""
    size = rng.choice([3, 3, 3, 5])
    return f"conv {maps} {size} pad={size // 2} {options}".strip()


def head(rng: Random) -> Lines:
    yield rng.choice(["globalavg", f"dense {rng.randint(30, 200)}; {activation(rng)}"])
    yield f"dense {rng.randint(2, 40)}; softmax"


def odd_sizes(rng: Random) -> Lines:
    yield f"input {rng.choice([1, 2, 3])}x{rng.randrange(37, 70, 2)}x{rng.randrange(37, 70, 2)}"
    for _ in range(2):
        pool = rng.choice(["maxpool 2", "maxpool 3 stride=2", "avgpool 2", "maxpool 2x3"])
        size = f"{rng.randint(2, 7)}x{rng.randint(2, 7)}"
        yield f"conv {rng.randint(5, 50)} {size}; {activation(rng)}; {pool}"
    yield from head(rng)


def depthwise(rng: Random) -> Lines:
    side, maps = rng.randint(32, 96), rng.choice(WIDTHS[:6])
    yield f"input 3x{side}x{side}"
    yield f"conv {maps} 3 stride=2 pad=1; batchnorm; relu"
    for block in range(rng.randint(2, 4)):
        yield f"{conv(rng, maps, f'groups={maps} stride={1 + block % 2}')}; batchnorm; relu"
        maps += rng.choice(WIDTHS)
        yield f"conv {maps} 1; batchnorm; relu"
    yield from head(rng)


def strided(rng: Random) -> Lines:
    yield f"input {rng.choice([1, 3])}x{rng.randint(40, 100)}x{rng.randint(40, 100)}"
    for maps in sorted(rng.sample(WIDTHS, 3)):
        yield f"{conv(rng, maps, 'stride=2')}; {activation(rng)}"
    yield f"conv {rng.choice(WIDTHS)} 3 pad=2 dilation=2; {activation(rng)}"
    yield from head(rng)


def residual(rng: Random) -> Lines:
    yield f"input 3x{rng.randint(20, 44)}x{rng.randint(20, 44)}"
    for block, maps in enumerate(sorted(rng.sample(WIDTHS, 2))):
        yield f"{conv(rng, maps)}; batchnorm; relu; maxpool 2 name=in{block}"
        if rng.random() < 0.5:
            yield f"conv {maps // 2} 1; relu; conv {maps // 2} 3 pad=1; relu; conv {maps} 1"
        else:
            yield f"conv {maps} 3 pad=1; batchnorm; relu; conv {maps} 3 pad=1; batchnorm"
        yield f"add with=in{block}; relu"
    yield from head(rng)


def u_net(rng: Random) -> Lines:
    channels, (thin, wide) = rng.choice([1, 3]), sorted(rng.sample(WIDTHS[:9], 2))
    yield f"input {channels}x{2 * rng.randint(12, 36)}x{2 * rng.randint(12, 36)}"
    yield f"{conv(rng, thin)}; {activation(rng)} name=skip; maxpool 2"
    yield f"{conv(rng, wide)}; {activation(rng)}; {conv(rng, thin)}; {activation(rng)}"
    yield f"upsample 2; concat with=skip; {conv(rng, thin)}; {activation(rng)}"
    yield f"conv {channels} 3 pad=1; add with=input"


def pooled_autoencoder(rng: Random) -> Lines:
    yield f"input {rng.choice([1, 3, 16, 30])}x{rng.randint(15, 41)}x{rng.randint(15, 41)}"
    yield f"conv {rng.randint(10, 80)} {rng.choice([3, 5, 7, 9])} name=code; {activation(rng)}"
    yield f"maxpool {rng.choice([2, 2, 3])} name=pool; unpool of=pool; deconv tied=code; stanh"


def dense_autoencoder(rng: Random) -> Lines:
    rows, columns, wide = rng.randint(10, 40), rng.randint(10, 40), rng.randint(100, 700)
    yield f"input 1x{rows}x{columns}"
    yield f"dense {wide} name=outer; {activation(rng)}"
    yield f"dense {rng.randint(8, 90)}; {activation(rng)}; dense {wide}; {activation(rng)}"
    untied = f"dense {rows * columns}; sigmoid; reshape 1x{rows}x{columns}"
    yield rng.choice(["dense tied=outer; sigmoid", untied])


def one_row(rng: Random) -> Lines:
    yield f"input {rng.choice([1, 3, 6, 12])}x1x{rng.randint(300, 3000)}"
    for maps in sorted(rng.sample(WIDTHS, 3)):
        size = rng.choice([3, 5, 7, 9, 15])
        yield f"conv {maps} 1x{size} pad=0x{size // 2}; {activation(rng)}"
        yield f"maxpool 1x{rng.choice([2, 3, 4])}"
    yield from head(rng)


def large_classifier(rng: Random) -> Lines:
    yield f"input {rng.choice([1, 3])}x256x256"
    yield f"{conv(rng, rng.choice(WIDTHS[:4]), 'stride=2')}; {activation(rng)}; maxpool 2"
    for maps in sorted(rng.sample(WIDTHS, 3)):
        yield f"{conv(rng, maps)}; {activation(rng)}; maxpool 2"
    yield from head(rng)


def large_autoencoder(rng: Random) -> Lines:
    channels, widths = rng.choice([1, 3]), sorted(rng.sample(WIDTHS[:7], 3))
    yield f"input {channels}x256x256"
    for maps in widths:
        yield f"{conv(rng, maps, 'stride=2')}; {activation(rng)}"
    for maps in widths[1::-1]:
        grow = rng.choice([f"deconv {maps} 4 stride=2 pad=1", f"upsample 2; conv {maps} 3 pad=1"])
        yield f"{grow}; {activation(rng)}"
    yield f"deconv {channels} 4 stride=2 pad=1; sigmoid"


FAMILIES = {
    "odd": odd_sizes,
    "depthwise": depthwise,
    "strided": strided,
    "residual": residual,
    "u-net": u_net,
    "pooled-ae": pooled_autoencoder,
    "dense-ae": dense_autoencoder,
    "one-row": one_row,
    "large": large_classifier,
    "large-ae": large_autoencoder,
}


def write_networks(count: int, rng: Random, folder: Path) -> list[Path]:
    """Takes the families in turn, so that any ten networks hold one of each."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for index, (name, family) in enumerate(islice(cycle(FAMILIES.items()), count)):
        paths.append(folder / f"{index:02}-{name}.net")
        paths[-1].write_text("\n".join(family(rng)) + "\n")
    return paths
