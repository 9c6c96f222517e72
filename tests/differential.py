"""A long, seeded run of every search path against the oracle.

python -m tests.differential [CASES [FIRST_SEED]]
"""

import sys
from itertools import count

from tests.hard_data import WIDTHS, check_random_case
from tests.spellings import EVERY


def main(cases=100_000, first_seed=0):
    done = failed = 0
    for seed in count(first_seed):
        try:
            most_rows, widths = 20_000 if seed % 200 == 1 else 400, (*WIDTHS, 28, 64, 130, 310)
            if not check_random_case(seed, EVERY, most_rows, widths=widths):
                continue
        except AssertionError as error:
            failed += 1
            print(*error.__notes__, error, flush=True)
        done += 1
        if done % 5000 == 0 or done == cases:
            print(f"{done} cases, {failed} disagreements, up to seed {seed}", flush=True)
        if done == cases:
            return failed > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
