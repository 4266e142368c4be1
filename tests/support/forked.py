"""The `costline` command in a process forked from one that has imported it. That saves over a second per start."""

import multiprocessing
import os

CONTEXT = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
CONTEXT.set_forkserver_preload(
    ["costline.server.cli", "costline.server.app", "costline.server.storage.migrate", "tests.support.preloaded"]
)


class ForkedCommand(CONTEXT.Process):
    """Has `poll` and `wait`, like a `subprocess.Popen`. It has no stdin, which `serve --workers` needs."""

    def __init__(self, arguments, environment, log_path, prepare):
        super().__init__(target=_run, args=(arguments, environment, log_path, prepare))
        self.start()

    def poll(self):
        return self.exitcode

    def wait(self, timeout):
        self.join(timeout)
        assert self.exitcode is not None, "the process did not exit"
        return self.exitcode


def _run(arguments, environment, log_path, prepare):
    os.environ.clear()
    os.environ.update(environment)
    with log_path.open("ab") as log:
        for stream in (1, 2):
            os.dup2(log.fileno(), stream)
    from costline.server.cli import app

    if prepare:
        prepare()
    app(arguments, prog_name="costline")
