import os
import signal
from contextlib import ExitStack, closing, contextmanager

import pytest

from hack import web
from hack.office import Office
from hack.processes import Process, free_port
from hack.real_model import SERVER, WEIGHTS
from tests.support.runs import Runner


class Llama(Process):
    """llama.cpp's server. It has no cache of prompts, so that it counts every token."""

    def __init__(self, folder, *options):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        command = [str(SERVER), "--model", str(WEIGHTS), "--host", "127.0.0.1", "--port", str(port)]
        command += ["--threads", "1", "--parallel", "1", "--ctx-size", "8192", "--temp", "0"]
        command += ["--no-cache-prompt", "--metrics", "--slots", *options]
        super().__init__(command, folder / "llama.log", {"OMP_NUM_THREADS": "1"})

    def counted(self):
        """The tokens that it has read, and those that it has written."""
        lines = web.call("GET", f"{self.url}/metrics").data.decode().splitlines()
        figures = dict(line.split() for line in lines if not line.startswith("#"))
        names = ("llamacpp:prompt_tokens_total", "llamacpp:tokens_predicted_total")
        return tuple(int(figures[name]) for name in names)

    def generation(self):
        """Whether one is under way, and how many tokens the latest has reached."""
        [slot] = web.call("GET", f"{self.url}/slots").checked()
        return slot["is_processing"], sum(t["n_decoded"] for t in slot.get("next_token", []))

    @contextmanager
    def paused(self):
        os.kill(self.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self.pid, signal.SIGCONT)


@pytest.fixture(scope="session")
def office():
    with Office() as office:
        yield office


@pytest.fixture
def llama(request, tmp_path):
    """A new one for each test, so that its counts begin at zero."""
    server = Llama(tmp_path, *getattr(request, "param", ()))
    with ExitStack() as stack:
        server.start()
        stack.callback(server.kill)
        server.wait_until(lambda: web.answers(f"{server.url}/health"))
        yield server


@pytest.fixture
def platform(tmp_path, llama, office):
    with closing(Runner(tmp_path / "platform", f"{llama.url}/v1", office.url)) as platform:
        prices = {"input": 1, "output": 100}
        platform.edit_model(id="llama", model="smollm2", usdPerMillionTokens=prices)
        platform.edit_model(maxOutputTokens=40)
        yield platform.start()
