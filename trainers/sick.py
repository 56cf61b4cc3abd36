"""`python -m trainers.sick`"""

import sys

from trainers import tasks
from trainers.command import Command

COMMAND = Command(tasks.SICK)

if __name__ == "__main__":
    sys.exit(COMMAND.main())
