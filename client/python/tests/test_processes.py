"""The private daemon, forks, Ctrl-C and remote servers."""

import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import perceptron
import pytest
from perceptron._server import connect
from sklearn.base import clone

AND = [[0, 0], [0, 1], [1, 0], [1, 1]], [-1, -1, -1, 1]
START = f"""
import os, sys, time, numpy as np, perceptron
from perceptron._server import connect
X, AND = {AND}
XOR = [-1, 1, 1, -1]
"""


@contextmanager
def script(text, **env):
    command = [sys.executable, "-u", "-W", "ignore", "-c", START + text]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, text=True, start_new_session=True, env=os.environ | env) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("it never happened")


def test_the_private_daemon_dies_with_its_owner_though_a_fork_lives_on():
    with script("address = connect(None).server.address\nif os.fork(): print(address)\nsys.stdin.read()") as owner:
        folder = Path(owner.stdout.readline().strip().removeprefix("unix:")).parent
        assert folder.stat().st_mode & 0o777 == 0o700
        owner.kill()
        wait_until(lambda: not folder.exists())


def test_a_private_daemon_that_is_killed_is_replaced_in_mid_run(noisy):
    run = perceptron.train(*noisy, epochs=2000)
    os.kill(connect(None).daemon.process.pid, signal.SIGKILL)
    assert (run.history().weights == perceptron.train(*noisy, epochs=2000).history().weights).all()


def test_a_fork_makes_every_kind_of_call_and_leaves_its_parents_alone():
    text = """
run = iter(perceptron.train(X, XOR, epochs=10**9))
for _ in range(2):
    if not os.fork():
        many, labels = np.tile(X, (50_000, 1)), AND * 50_000
        model = perceptron.train(many, labels).result.model
        learned = perceptron.learn([(X, AND)] * 9, classes=[-1, 1]).result
        perceptron.train(X, XOR, epochs=10**9).close()
        try:
            perceptron.train(X, AND, epochs=0)
        except ValueError as error:
            print((model.predict(many) == labels).all(), learned.updates, error.field)
        sys.exit()
    print(os.wait()[1])
print([next(run).update for _ in range(100_000)][-1])
"""
    with script(text) as process:
        assert process.communicate(timeout=120)[0].splitlines() == ["True 18 settings.max_epochs", "0"] * 2 + ["100000"]


@pytest.mark.parametrize("wait", ["run.result", "for update in run: pass"])
def test_ctrl_c_ends_the_run_and_not_the_daemon(wait):
    text = f"""
daemon, run = connect(None).daemon, perceptron.train(X, XOR, epochs=10**12)
try:
    print(next(iter(run)).update)
    {wait}
except KeyboardInterrupt:
    print(len(run.model.weights), perceptron.train(X, AND).result.updates, connect(None).daemon is daemon)
"""
    with script(text) as process:
        assert process.stdout.readline() == "1\n"
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "2 18 True\n"


def test_a_run_that_is_dropped_is_cancelled_and_its_upload_deleted(daemon):
    perceptron.train(AND[0] * 50_000, [-1, 1, 1, -1] * 50_000, epochs=10**9, server=daemon.address)
    wait_until(lambda: "Canceled" in daemon.log.read_text() and "DeleteDataset" in daemon.log.read_text())


def test_loopback_does_not_go_through_a_proxy(daemon):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        env = dict.fromkeys(("grpc_proxy", "https_proxy"), f"http://127.0.0.1:{proxy.getsockname()[1]}")
        text = f"print([perceptron.train(X, AND, server=at).result.updates for at in (None, {daemon.address!r})])"
        with script(text, no_proxy="", no_grpc_proxy="", **env) as process:
            assert process.communicate(timeout=60)[0] == "[18, 18]\n"


def test_a_server_that_is_not_there_is_a_connection_error(daemon):
    impatient = perceptron.Server(daemon.address, patience=0.1)
    run = perceptron.train(AND[0], [-1, 1, 1, -1], epochs=10**9, every=0, server=impatient)
    daemon.kill()
    with pytest.raises(ConnectionError, match=daemon.address):
        _ = run.result
    with pytest.raises(ConnectionError, match="no perceptrond answers"):
        perceptron.train(*AND, server=daemon.address)


def test_tls_and_tokens(start_daemon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PERCEPTRON_TOKEN", raising=False)
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test"
    subprocess.run(["openssl", *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"], check=True)
    Path("token").write_text("open-sesame\n")
    address = start_daemon("--tls-cert=cert", "--tls-key=key", "--client-ca=cert", "--token-file=token").address
    files = {"ca": "cert", "cert": "cert", "key": "key"}

    estimator = clone(perceptron.Perceptron(server=perceptron.Server(address, token="open-sesame", **files)))
    assert estimator.fit(*AND).score(*AND) == 1
    assert "sesame" not in repr(estimator) + str(pickle.dumps(estimator))
    copy = pickle.loads(pickle.dumps(estimator))
    with pytest.raises(PermissionError, match="left out of the pickle"):
        copy.predict(AND[0])
    assert copy.set_params(server=perceptron.Server(address, token_file="token", **files)).score(*AND) == 1

    with pytest.raises(PermissionError):
        perceptron.train(*AND, server=perceptron.Server(address, token="wrong", **files))
    with pytest.raises(ConnectionError):
        perceptron.train(*AND, server=perceptron.Server(address, ca="cert", token="open-sesame"))
    with pytest.raises(ValueError, match="never sent in the clear"):
        perceptron.train(*AND, server=perceptron.Server("elsewhere.invalid:1", token="open-sesame"))
