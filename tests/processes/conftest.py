import os
import shutil
import socket
import subprocess
import sys

import pytest
import requests

from tests.live_site import wait_until

CONSUMER_TIMEOUT_SECONDS = 4


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Service:
    """A server on a loopback port that the test starts, and may kill and start again."""

    def __init__(self, command, folder, port=None, environment=None):
        self.port, self.folder, self.environment = port or free_port(), folder, environment
        self.command = [word.format(port=self.port) for word in command]

    def __enter__(self):
        self.process = subprocess.Popen(
            self.command,
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait_until(self._answers)
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture
def redis(tmp_path):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on the PATH")
    with Service(
        ["redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--save", ""], tmp_path
    ) as server:
        yield server


@pytest.fixture
def rabbitmq(tmp_path):
    """One that drops a consumer after `CONSUMER_TIMEOUT_SECONDS`, where the default is half an hour."""
    path = f"/usr/lib/rabbitmq/bin{os.pathsep}{os.environ['PATH']}"  # Debian's wrapper changes user
    if not (command := shutil.which("rabbitmq-server", path=path)):
        pytest.skip("rabbitmq-server is not installed")
    with Service(["epmd", "-address", "127.0.0.1", "-port", "{port}"], tmp_path) as names:
        port = free_port()
        (tmp_path / "rabbitmq.conf").write_text(
            f"listeners.tcp.1 = 127.0.0.1:{port}\ndistribution.listener.interface = 127.0.0.1\n"
            f"consumer_timeout = {1000 * CONSUMER_TIMEOUT_SECONDS}\n"
        )
        own = {
            "NODENAME": "test@localhost",
            "DIST_PORT": free_port(),
            "CONFIG_FILE": tmp_path / "rabbitmq.conf",
            "CONF_ENV_FILE": tmp_path / "no-environment",
            "ADVANCED_CONFIG_FILE": tmp_path / "no-advanced.config",
            "ENABLED_PLUGINS_FILE": tmp_path / "no-plugins",
            "MNESIA_BASE": tmp_path / "queues",
            "LOG_BASE": tmp_path / "logs",
            "ALLOW_INPUT": "true",  # The script then becomes the server, which a kill reaches.
            "SERVER_ADDITIONAL_ERL_ARGS": "-noinput +S 1 -rabbit channel_tick_interval 200",
        }
        environment = {f"RABBITMQ_{name}": str(value) for name, value in own.items()}
        environment |= {"PATH": path, "HOME": str(tmp_path), "ERL_EPMD_PORT": str(names.port)}
        with Service([command], tmp_path, port, environment) as server:
            yield server


@pytest.fixture
def bucket(tmp_path):
    """The settings for an S3-compatible server of the test's own."""
    with Service(
        [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", "{port}"], tmp_path
    ) as server:
        address = f"http://127.0.0.1:{server.port}"
        with requests.Session() as session:
            session.trust_env = False
            session.put(f"{address}/posts", timeout=60).raise_for_status()
        yield {
            "TOPICSITE_FILES": "s3://posts/site",
            "AWS_ENDPOINT_URL": address,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_PROXY": "127.0.0.1",
        }
