"""`python -m melo_core`, the same as `melo`."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
