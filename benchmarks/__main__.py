"""Time nearwise beside its peers: `python -m benchmarks [SUITE ...] [--quick]`.

A suite is a module of this folder with `run(quick)`, which checks that the answers agree and
yields results. `--quick` shrinks the inputs, to check the suite rather than the speed.
"""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path

from benchmarks.timing import HEADER

SUPPORT = {"__main__", "timing", "rows", "peers", "rivals", "scripts"}


def main() -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    suites = [module.name for module in modules if module.name not in SUPPORT]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="*", help=f"any of {', '.join(suites)}; all by default")
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    for name in options.suite or suites:
        print(f"\n## {name}\n\n{HEADER}", flush=True)
        for result in import_module(f"benchmarks.{name}").run(options.quick):
            print(result, flush=True)


if __name__ == "__main__":
    main()
