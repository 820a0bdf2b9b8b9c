import os
from importlib import import_module

if __name__ == "__main__":
    # Before numpy loads: threads that wait for work would count as CPU time.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    import_module("benchmarks.speed").main()
