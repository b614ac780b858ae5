"""What the cold race times: ``python -m benchmarks.cold CONTENDER PICKLED_CASE``."""

import pickle
import sys

from benchmarks.contenders import driver

if __name__ == "__main__":
    with open(sys.argv[2], "rb") as file:
        driver(sys.argv[1], pickle.load(file)).print_summary()
    # Tell the race whether anything was compiled, which decides the floor.
    print("numba" in sys.modules or "llvmlite" in sys.modules)
