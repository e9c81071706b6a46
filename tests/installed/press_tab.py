"""Presses Tab in real shells, each of which must find its completion in PREFIX/share."""

import os
import pty
import re
import select
import signal
import sys
from pathlib import Path

# What is typed after "convae", and the words that the command then gets.
CASES = {
    "pret\t": "<pretrain>",
    "tr\t": "<train>",
    "--vers\t": "<--version>",
    "help benc\t": "<help><bench>",
    "train --js\t": "<train><--json>",
    "train --optimizer mu\t": "<train><--optimizer><muon>",
    "train --schedule=one\t": "<train><--schedule=one-cycle>",
    "train classif\t": "<train><classifier>",
    "info lenet-r\t": "<info><lenet-relu>",
    "info my\t": "<info><my model.safetensors>",
    "train --json --seed 1 lenet5 pho\tca\t": "<train><--json><--seed><1><lenet5><photos/cat.png>",
    "train lenet5 -o my\t": "<train><lenet5><-o><my model.safetensors>",
    "bench --batch 1 lenet5 pred\t": "<bench><--batch><1><lenet5><predict>",
    "bench --batch=1 lenet5 pred\t": "<bench><--batch=1><lenet5><predict>",
    # Nothing suits these.
    "info classif\t": "<info><classif>",
    "info --optim\t": "<info><--optim>",
    "train --epochs my\t": "<train><--epochs><my>",
}

# Each shell's call, and a line that turns completion on and makes convae show its words.
SHOW = """printf '<%s>' start "$@" end"""
SHELLS = {
    "bash --norc": f". /usr/share/bash-completion/bash_completion; convae() {{ {SHOW}; }}",
    "fish --private": "function convae; printf '<%s>' start $argv end; end",
    "zsh -f": "fpath+=$XDG_DATA_DIRS/zsh/site-functions; autoload compinit; compinit -u -D; "
    f"convae() {{ {SHOW}; }}",
}


def words_after(terminal: int, keys: str) -> str:
    os.write(terminal, f"{keys}\n".encode())
    screen = b""
    while not (words := re.search(b"<start>(.*)<end>", screen)):
        if not select.select([terminal], [], [], 60)[0]:
            raise TimeoutError(f"after {keys!r}, the screen shows {screen!r}")
        screen += os.read(terminal, 4096)
    return words[1].decode()


def count_failures(shell: list[str], setup: str, prefix: str) -> int:
    child, terminal = pty.fork()
    if child == 0:
        environment = {"PATH": os.environ["PATH"], "HOME": str(Path("home").resolve())}
        environment |= {"TERM": "xterm", "XDG_DATA_DIRS": f"{prefix}/share"}
        os.execvpe(shell[0], shell, environment)
    try:
        words_after(terminal, f"{setup}; convae")
        failures = 0
        for keys, expected in CASES.items():
            if (words := words_after(terminal, f"convae {keys}")) != expected:
                print(f"{shell[0]}: {keys!r} gave {words}, not {expected}")
                failures += 1
        return failures
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)


def main(prefix: str) -> bool:
    # Without the first of these, fish would begin to read every man page of the system.
    for folder in "home/.local/share/fish/generated_completions", "photos", "train":
        Path(folder).mkdir(parents=True)
    Path("photos/cat.png").touch()
    Path("my model.safetensors").touch()
    failures = sum(count_failures(shell.split(), setup, prefix) for shell, setup in SHELLS.items())
    print(f"{len(CASES) * len(SHELLS) - failures} passed, {failures} failed")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
