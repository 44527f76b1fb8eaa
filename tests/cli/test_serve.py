import socket
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from click.testing import CliRunner

from kernelscope.cli import main
from tests.browsing import running
from tests.support import sample_path


def test_alone_it_serves_the_demo_on_loopback(tmp_path):
    with running("kernelscope", "serve", "--port", "0", cwd=tmp_path) as (process, url):
        assert b"<title>kernelscope</title>" in build_opener(ProxyHandler({})).open(url).read()
        listening = [found for found in psutil.Process(process.pid).net_connections() if found.status == "LISTEN"]
        assert {found.laddr.ip for found in listening} == {"127.0.0.1"}


@pytest.mark.parametrize("content", [None, "", "no profile\n"])
def test_a_bad_report_is_one_line(tmp_path, content):
    path = tmp_path / "report.csv"
    if content is not None:
        path.write_text(content)
    result = CliRunner().invoke(main, ["serve", str(path)])
    assert result.exit_code == 2
    assert result.output.startswith(f"Error: {path}: ")
    assert result.output.count("\n") == 1


def test_a_port_in_use_is_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = CliRunner().invoke(main, ["serve", str(sample_path("graph")), "--port", str(taken.getsockname()[1])])
    assert result.exit_code == 2
    assert "try another --port" in result.output
