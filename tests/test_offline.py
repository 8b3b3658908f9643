"""No command opens a connection. strace sees every process, and what C libraries do in them."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest
from manual import commands_of, stock

EVERY_COMMAND = """
demo
screen videos -o results --overlay
screen photos -o photo-results
lookit download -o study
room ward.mp4 door/part1.mp4 -o rooms --overlay
room-update rooms/ward.run.json --model paper
room-merge rooms/ward.run.json rooms/part1.run.json -o rooms --offset-ms 0 --offset-ms 10
convert results/child03.looks.csv child03.eaf
refine old -o refined --videos videos
trials calls --sounds sounds -o trials.csv
measure results -o measures
agree codes results --plot agreement.png
report results
review results --coder ann
app
evaluate screen videos --labels codes -o accuracy --cache results
train screen videos --labels codes -o lab.npz --cache results
evaluate room rooms/room-labels.jsonl -o scores
"""
WITH_PYTORCH = """
train room rooms/room-labels.jsonl -o ward.npz --epochs 1
train screen videos --labels codes -o net.npz --network squeezenet --epochs 1 --size 32 --stride 6
"""
# In place of a browser it loads the review page: the one connection, which the trace must show.
RUN_ALL = """
import http.client, sys, urllib.parse, webbrowser
from lookwise.cli import app

def load(url):
    place = urllib.parse.urlsplit(url)
    page = http.client.HTTPConnection(place.hostname, place.port)
    page.request("GET", f"{place.path}?{place.query}")
    print("served on", place.port, page.getresponse().status)
    raise KeyboardInterrupt

webbrowser.open = load
for line in sys.stdin:
    assert not app(line.split(), standalone_mode=False), line
"""


def lines_of(text):
    return text.strip().splitlines()


def test_the_list_has_every_command():
    lines = [line.split() for line in lines_of(EVERY_COMMAND) + lines_of(WITH_PYTORCH)]
    offline = set(commands_of()) - {("regions",)}  # it fetches its model
    assert offline <= {tuple(words[:end]) for words in lines for end in (1, 2)}


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_no_command_opens_a_connection(tmp_path):
    lines = lines_of(EVERY_COMMAND) + lines_of(WITH_PYTORCH) * bool(find_spec("torchvision"))
    trace = "strace -f --seccomp-bpf -qq -e trace=connect,sendto,sendmsg,sendmmsg -s 0 -o trace"
    done = subprocess.run(
        [*trace.split(), sys.executable, "-c", RUN_ALL],
        input="\n".join(lines),
        cwd=stock(tmp_path),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    ports = re.findall(r"served on (\d+)", done.stdout)
    addresses = re.findall(r"sa_family=AF_INET[^}]*", (tmp_path / "trace").read_text())
    assert addresses == [
        f'sa_family=AF_INET, sin_port=htons({port}), sin_addr=inet_addr("127.0.0.1")'
        for port in ports
    ]
