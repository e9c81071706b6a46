#!/usr/bin/env python3
"""Holds the copy that is installed under PREFIX to the ABI's baseline, or makes it the baseline.

    tests/abi/abi.py check|renew PREFIX [BASELINE_FOLDER]

abidiff reads types from debugging information, which a release lacks. So it is given a stand-in:
empty functions, compiled from the installed headers, under the library's own soname and exports.
"""

import re
import subprocess
import sys
import tempfile
import xml.etree.ElementTree as ET
from collections import defaultdict
from pathlib import Path

VISIBLE = '__attribute__((visibility("default"))) '
INCLUDES = "#include <stddef.h>\n#include <stdint.h>\n\n"
NOTICE = "/* The baseline's declarations, written by abi.py. */\n/* clang-format off */\n"


def output_of(*words: str | Path, folder: Path | None = None) -> str:
    return subprocess.check_output(words, text=True, cwd=folder)


def declarations(prefix: Path) -> str:
    system_headers = ["-imacros", "stddef.h", "-imacros", "stdint.h"]
    umbrella = prefix / "include/convae/convae.h"
    text = output_of("cc", "-E", "-P", *system_headers, "-I", prefix / "include", umbrella)
    return INCLUDES + text.lstrip()


def version_script(library: Path) -> str:
    nodes: dict[str, str] = defaultdict(str)
    for name, node in re.findall(
        r" (\w+)@@(\S+)", output_of("nm", "-D", "--defined-only", library)
    ):
        nodes[node] += f"{name};"
    return "".join(f"{node} {{ global: {names} local: *; }};\n" for node, names in nodes.items())


def describe(prefix: Path, folder: Path) -> str:
    """Gives abidw's account of the stand-in."""
    library = prefix / "lib/libconvae.so"
    soname = re.findall(r"soname: \[(.+)]", output_of("readelf", "-d", library))[0]
    source = re.sub(re.escape(VISIBLE) + r"([^;]+);", r"\1 {}", declarations(prefix))
    (folder / "convae.c").write_text(source)
    (folder / "convae.map").write_text(version_script(library))
    linking = ["-shared", "-nostdlib", f"-Wl,-soname={soname},--version-script=convae.map"]
    output_of("cc", "-g", "-w", *linking, "convae.c", "-o", "convae.so", folder=folder)
    portable = ["--no-architecture", "--no-corpus-path", "--no-comp-dir-path", "--no-show-locs"]
    return output_of("abidw", *portable, "--type-id-style", "hash", folder / "convae.so")


def without_growth(description: str, baseline: Path) -> str:
    """Cuts each struct that begins with `size` to its length in the baseline.

    A suppression of added fields would hide that struct's other changes too. A field that is put
    in the old padding stays, as it should: older callers leave rubbish there.
    """
    lengths = {
        struct.get("name"): int(struct.attrib["size-in-bits"])
        for struct in ET.parse(baseline).iterfind(".//class-decl[@size-in-bits]")
        if struct.find("data-member[@layout-offset-in-bits='0']/var-decl[@name='size']") is not None
    }
    corpus = ET.fromstring(description)
    for struct in corpus.iterfind(".//class-decl[@size-in-bits]"):
        length = lengths.get(struct.get("name"))
        if length and length < int(struct.attrib["size-in-bits"]):
            struct.set("size-in-bits", str(length))
            for member in struct.findall("data-member"):
                if int(member.attrib["layout-offset-in-bits"]) >= length:
                    struct.remove(member)
    return ET.tostring(corpus, encoding="unicode")


def constants(header: str) -> set[str]:
    """abidiff does not see the enums that travel in a uint32_t, so all are compared here."""
    return set(re.findall(r"\bCONVAE_\w+ = [^,\s]+", header))


def check(prefix: Path, baseline: Path, folder: Path) -> bool:
    current = folder / "current.abi"
    current.write_text(without_growth(describe(prefix, folder), baseline / "baseline.abi"))
    call = ["abidiff", "--no-added-syms", str(baseline / "baseline.abi"), str(current)]
    status = subprocess.call(call)
    lost = constants((baseline / "baseline.h").read_text()) - constants(declarations(prefix))
    for constant in sorted(lost):
        print(f"{constant} no longer holds")
    return status == 0 and not lost


def renew(prefix: Path, baseline: Path, folder: Path) -> bool:
    (baseline / "baseline.abi").write_text(describe(prefix, folder))
    (baseline / "baseline.h").write_text(NOTICE + declarations(prefix).replace(VISIBLE, ""))
    return True


def main(words: list[str]) -> int:
    actions = {"check": check, "renew": renew}
    if len(words) not in (2, 3) or words[0] not in actions:
        print(__doc__, file=sys.stderr)
        return 2
    baseline = Path(words[2]) if words[2:] else Path(__file__).parent
    with tempfile.TemporaryDirectory() as folder:
        return 0 if actions[words[0]](Path(words[1]), baseline, Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
