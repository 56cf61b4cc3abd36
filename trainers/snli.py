"""`python -m trainers.snli`"""

import sys

from trainers import tasks
from trainers.command import Command

COMMAND = Command(tasks.SNLI)

if __name__ == "__main__":
    sys.exit(COMMAND.main())
