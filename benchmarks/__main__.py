import os
from importlib import import_module

if __name__ == "__main__":
    # Before numpy loads: BLAS threads that wait for work would count as CPU time.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    import_module("benchmarks.speed").main()
