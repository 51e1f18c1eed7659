"""Starts `gpengine` processes by forking one that has already imported the service.

Those imports are nine tenths of a start, and the tests start hundreds of processes. Each fork is a
process of its own, with its own environment, and starts its fit processes as any other does.
"""

import atexit
import gc
import importlib
import json
import math
import os
import runpy
import signal
import subprocess
import sys
import tempfile
import threading
import time

PRELOADED = ("gpengine_service.cli.commands", "gpengine_service.server", "procrastinate", "psycopg")


class Launcher:
    """The process that forks. It starts at the first request, and ends when this one does."""

    def __init__(self, cwd, env):
        self._options = {"cwd": cwd, "env": env, "text": True}
        self._process = None
        self._lock = threading.Lock()

    def ask(self, **request):
        with self._lock:
            if self._process is None:
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
                command = [sys.executable, "-m", __name__]
                self._process = subprocess.Popen(command, **pipes, **self._options)
                atexit.register(self._process.communicate)
            print(json.dumps(request, default=str), file=self._process.stdin, flush=True)
            return json.loads(self._process.stdout.readline())


class Fork:
    """As `Popen([sys.executable, *arguments])`, with its output appended to the files named."""

    def __init__(self, launcher, arguments, **where):
        self._launcher = launcher
        self.pid = launcher.ask(arguments=arguments, **where)
        self.returncode = None

    def poll(self):
        if self.returncode is None:
            self.returncode = self._launcher.ask(poll=self.pid)
        return self.returncode

    def wait(self, timeout=math.inf):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise TimeoutError(f"process {self.pid} is still running")
            time.sleep(0.01)
        return self.returncode

    def terminate(self):
        self._send(signal.SIGTERM)

    def kill(self):
        self._send(signal.SIGKILL)

    def _send(self, number):
        if self.poll() is None:  # until it is seen to have ended, no other process can have its id
            os.kill(self.pid, number)


def _answer_requests():
    for name in PRELOADED:
        importlib.import_module(name)
    gc.freeze()  # or each fork's collector would go through all that was imported
    for line in sys.stdin:
        request = json.loads(line)
        if "poll" in request:
            ended, status = os.waitpid(request["poll"], os.WNOHANG)
            reply = os.waitstatus_to_exitcode(status) if ended else None
        elif (reply := os.fork()) == 0:
            _become(**request)
            return
        print(json.dumps(reply), flush=True)


def _become(arguments, cwd, env, stdout, stderr):
    for number, (path, mode) in enumerate([(os.devnull, "r"), (stdout, "a"), (stderr, "a")]):
        with open(path, mode) as file:
            os.dup2(file.fileno(), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None  # it is read from the environment again
    if arguments[0] == "-m":
        sys.argv = arguments[1:]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = arguments
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    _answer_requests()
