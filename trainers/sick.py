"""`python -m trainers.sick`"""

import sys

from trainers import command, tasks

if __name__ == "__main__":
    sys.exit(command.main(tasks.SICK))
