"""`python -m trainers.nli`"""

import sys

from trainers import tasks
from trainers.command import Command

COMMAND = Command(tasks.NLI)

if __name__ == "__main__":
    sys.exit(COMMAND.main())
