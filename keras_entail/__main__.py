"""`python -m keras_entail` is `keras-entail`."""

import sys

from keras_entail.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
