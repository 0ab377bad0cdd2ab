"""The command as a process of its own: what it loads, what it prints, and how it ends."""

import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import assay
from assay import locations

LOADED = """
import sys
from assay import _compat
from assay.cli import main
_compat.own_process = True
main(sys.argv[1:])
print(*{name.partition(".")[0] for name in sys.modules})
"""
SLOW = """
import time, assay

@assay.step()
def linger(state):
    "Take a minute."
    time.sleep(60)
"""


def test_libraries_load_only_when_they_are_needed(python):
    def loaded(*words):
        return set(python("-c", LOADED, *words).out.splitlines()[-1].split())

    assert not loaded("list") & {"pandas", "numpy"}
    clustering = loaded("run", "kmeans_iris", "--jobs", 2)
    assert "sklearn" in clustering and not clustering & {"keras", "tensorflow", "matplotlib"}
    assert "numpy" not in loaded("run", "kmeans_iris")  # from the cache


def test_piped_output_is_plain_and_quiet_leaves_only_the_path(python, write):
    file = write("mes données/é 1.yaml", "data: iris\nsteps: [profile]")
    loud = python("-m", "assay", "run", file, "--out", "mes résultats")
    assert "150 rows" in loud.err and "\x1b" not in loud.err
    quiet = python("-m", "assay", "run", file, "--quiet")
    assert (quiet.err, quiet.out) == ("", f"{quiet.folder}\n")
    assert python("-m", "assay", "--version").out == f"assay {assay.__version__}\n"


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_no_color_on_a_terminal(no_color, coloured):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "assay", "check", "absent"]
    subprocess.run(command, stderr=theirs, env=os.environ | {"NO_COLOR": no_color, "TERM": "xterm"})
    shown = os.read(ours, 1000)
    os.close(ours), os.close(theirs)
    assert b"no experiment" in shown and (b"\x1b[31m" in shown) == coloured


def test_folder_names_suit_windows(run, write):
    file = write(
        "what?.yaml", "extends: line_fit\nsweep: {fit_curve.curve: ['a*x/b^0.5', 'a*(x<9)+b']}"
    )
    sweep = run(file, "sweep.fit_curve.curve=['a*x/2', 'a*x**2']")
    for path in Path("outputs").rglob("*"):
        assert not re.search(r'[<>:"|?*\\]|[ .]$', path.name)
    assert len(sweep.runs) == 2


@pytest.mark.parametrize(
    ("sent", "status"),
    [(signal.SIGINT, "interrupted"), (signal.SIGTERM, "interrupted"), (signal.SIGKILL, "killed")],
)
def test_a_run_that_is_stopped_keeps_what_it_finished(write, wait_for, sent, status):
    file = write("a.yaml", "data: iris\nsteps: [split, linger]")
    command = [sys.executable, "-m", "assay", "run", file, "--plugin", write("slow.py", SLOW)]

    def heed_interrupts():  # a shell's background jobs inherit them as ignored
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=heed_interrupts) as process:
        wait_for(lambda: any("split:" in log.read_text() for log in Path().glob("*/a/*/log.txt")))
        process.send_signal(sent)
        assert b"Traceback" not in process.communicate()[1]
    done = assay.load("a")
    assert (done.status, done.metrics["split"]["test_rows"]) == (status, 30)


def test_a_disk_that_fills_up_gets_a_plain_message_and_spoils_no_earlier_run(run):
    earlier = run("kmeans_iris")
    before = {file: file.read_bytes() for file in earlier.folder.rglob("*") if file.is_file()}
    finished = subprocess.run(
        [sys.executable, "-m", "assay", "run", "kmeans_iris", "--jobs", "1"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 1
    assert "File too large" in finished.stderr and "Traceback" not in finished.stderr
    assert all(file.read_bytes() == content for file, content in before.items())
    assert all(
        type(json.loads(file.read_text())) is dict for file in Path("outputs").rglob("*.json")
    )


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_completion_offers_experiments_and_runs_none_of_their_names(python, write):
    write("experiments/kmeans_w$(touch ran).yaml", "")
    script = python("-m", "assay", "completion", "bash").out
    script += 'COMP_WORDS=(assay run kmeans_w); COMP_CWORD=2; _shtab_assay; echo "${COMPREPLY[@]}"'
    path = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    offered = subprocess.check_output(["bash", "-c", script], env=os.environ | path, text=True)
    assert offered.split() == ["kmeans_weather", "kmeans_wine"] and not Path("ran").exists()


def test_make_help_lists_the_targets():
    listed = subprocess.check_output(["make", "-s", "-C", locations.CONFIGS.parent], text=True)
    assert {"run", "test", "setup", "list", "compare", "lint", "bench"} <= set(listed.split())
