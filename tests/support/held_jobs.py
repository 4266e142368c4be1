"""Jobs that can be caught in the middle for as long as a test needs, and use no processor meanwhile."""

import time
from itertools import count

from costline import progress
from costline.server.jobs import running


def hold_jobs():
    """From now on, each job in this process reports ever more progress, and never ends."""

    def make(*_):
        for step in count(1):
            progress.checkpoint(step / (step + 100))
            time.sleep(0.02)

    running.make = make
