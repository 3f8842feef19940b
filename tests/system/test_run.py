"""`hotlens run`: the choice of a sampler, and what the ptrace sampler records."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from support import Event, Hotlens, Recording
from support.burner import BURN, burns
from support.elf import output_of
from support.page import unpacked
from support.stacks import folded
from support.terminal import Terminals, wait_until

CONFINE = Path(__file__).resolve().parent.parent / "tools/confine.c"
REFERENCE_PERF = os.environ.get("REFERENCE_PERF", "perf")

PROGRAM = BURN + r"""
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
BURNER(in_main) BURNER(in_thread) BURNER(in_child) BURNER(after_exec) BURNER(after_sleep)
__attribute__((noipa)) void outer(void) { in_main(); __asm__ volatile(""); }
__attribute__((noipa)) void unwatched(void) {
    for (long long end = used() + 500000000; used() < end;) SPIN(5000000)
}
static void *worker(void *unused) { prctl(PR_SET_NAME, "busy) R ("); in_thread(); return unused; }
static void *sleeper(void *unused) { usleep(100000); after_sleep(); return unused; }
static void *idler(void *unused) { pause(); return unused; }
static void *replace(void *path) { execl(path, path, "exec", NULL); return NULL; }
static volatile int caught;
static void catch(int number) { caught = number; }
static void call(const char *path, const char *name) {
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(void))dlsym(library, name))();
    dlclose(library);
}
static double used_by(int who) {
    struct rusage r; getrusage(who, &r);
    return (r.ru_utime.tv_sec + r.ru_stime.tv_sec) * 1e3 + (r.ru_utime.tv_usec + r.ru_stime.tv_usec) / 1e3;
}
int main(int count, char **words) {
    double before = used() / 1e6;
    pthread_t a, b;
    int status = 0;
    tell("start", 0);
    if (!strcmp(words[1], "family")) {
        if (!fork()) { in_child(); pthread_create(&a, 0, replace, words[0]); pause(); }
        pthread_create(&a, 0, worker, 0); pthread_create(&b, 0, sleeper, 0);
        outer(); pthread_join(a, 0); pthread_join(b, 0); wait(0);
    } else if (!strcmp(words[1], "exec")) {
        after_exec();
        return 0;
    } else if (!strcmp(words[1], "stages")) {
        in_main(); printf("%d\n", getpid()); fflush(stdout);
        getchar(); unwatched(); puts("halfway"); fflush(stdout);
        getchar(); in_child();
    } else if (!strcmp(words[1], "crowd")) {
        for (int i = 0; i < 1200; i++) pthread_create(&a, 0, idler, 0);
        in_main();
    } else if (!strcmp(words[1], "libraries")) {
        call(words[2], "first"); call(words[3], "other");
    } else if (!strcmp(words[1], "waits")) {
        struct epoll_event event;
        for (int i = 0, fd = epoll_create1(0); i < 200; i++) {
            if (i % 20 == 0 && !fork()) { usleep(500); _exit(0); }
            SPIN(300000)
            status |= epoll_wait(fd, &event, 1, 1) < 0;
        }
        while (wait(0) > 0) {}
        after_sleep();
    } else if (!strcmp(words[1], "signals")) {
        signal(SIGUSR1, catch); raise(SIGUSR1);
        pid_t child = fork();
        if (!child) { raise(SIGSTOP); _exit(7); }
        waitpid(child, &status, WUNTRACED); usleep(30000);
        int stayed = WIFSTOPPED(status) && !waitpid(child, &status, WNOHANG);
        kill(child, SIGCONT); waitpid(child, &status, 0);
        status = caught == SIGUSR1 && stayed ? WEXITSTATUS(status) : 1;
    } else if (!strcmp(words[1], "forever")) {
        in_main(); puts("started"); fflush(stdout); alarm(200);
        for (;;) {}
    } else if (!strcmp(words[1], "daemon") && !fork()) {
        char go;
        if (read(0, &go, 1) == 1) puts("still here");
    }
    fprintf(stderr, "used %f ms\n", used_by(RUSAGE_SELF) + used_by(RUSAGE_CHILDREN) - before);
    return status;
}
"""
FLAGS = "-O2 -g -fno-omit-frame-pointer -pthread"
UNSAMPLED = "[unsampled]"
PTRACE = "run", "--sampler", "ptrace", "--record-only"


@pytest.fixture(scope="module")
def program(lab):
    return lab.compile(PROGRAM, FLAGS).path


def milliseconds(hotlens, data):
    """By function."""
    spent = Counter()
    for row in hotlens.report(data, "-s", "dso,sym", "--show-total-period", "--no-children", "-g", "none"):
        name = UNSAMPLED if row["Shared Object"] == UNSAMPLED else row["Symbol"].removeprefix("[.] ")
        spent[name] += int(row["Period"]) / 1e6
    return spent


def started(hotlens, folder, *arguments, **options):
    return subprocess.Popen([hotlens.path, *arguments], cwd=folder, env=hotlens.environment(folder),
                            text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)


def own_count(stderr):
    """The CPU time that the program says it used in main(), with its threads and children."""
    return float(re.search(r"used ([\d.]+) ms", stderr)[1])


def check_places(hotlens, data, stderr, *functions):
    """
    A thread's periods add up to its CPU time. So at each sample in a function, their sum so far must be a
    time at which the thread's own clock says that it was there. The sum starts at the last exec, and a thread
    that has gone through one tells how late that can have been, as the end of "start".
    """
    sums, seen = Counter(), {name: [] for name in functions}
    for line in hotlens("script", "-i", data, "-G", "-F", "tid,period,ip,sym", "--show-task-events").lines:
        if new_program := re.search(r"PERF_RECORD_COMM exec: .*/(\d+)$", line):
            sums[int(new_program[1])] = 0
        elif "PERF_RECORD" not in line:
            tid, period, _, name = line.split(maxsplit=3)
            sums[int(tid)] += int(period)
            seen.get(name, []).append((int(tid), sums[int(tid)]))
    burnt = burns(stderr)
    for name in functions:
        burn = burnt[name]
        starts = dict(re.findall(r"^burnt start (\d+) 0 (\d+)$", stderr.partition(f"burnt {name} ")[0], re.M))
        earliest = burn.start - int(starts.get(str(burn.tid), 0))
        assert {tid for tid, _ in seen[name]} == {burn.tid}
        # Its first and last few instructions lie outside its readings of the clock.
        assert len(seen[name]) > 2 and all(earliest <= time <= burn.end for _, time in seen[name][1:-1]), name


@pytest.fixture(scope="module")
def confined(hotlens, lab, program):
    """Runs hotlens as an ordinary user who is denied a system call, in a folder that this user can reach."""
    confine = lab.compile(CONFINE.read_text(), "-O2 -D_GNU_SOURCE", name="confine").path
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        shutil.copy(hotlens.path, folder / "hotlens")
        shutil.copy(program, folder)

        def run(denied, *arguments, **options):
            # LeakSanitizer needs ptrace itself.
            env = {"HOME": folder} | ({"LSAN_OPTIONS": "detect_leaks=0"} if denied == "ptrace" else {})
            return Hotlens(confine)(denied, "./hotlens", "run", *arguments, cwd=folder, env=env, **options)

        run.folder = folder
        yield run


@pytest.fixture(scope="module")
def family(confined):
    result = confined("perf_event_open", "-g", "--memory", "-o", "family.data", "--", "./program", "family")
    return result, confined.folder / "family.data"


def test_a_refused_perf_leads_to_ptrace_and_the_report(family):
    result, data = family
    assert "through ptrace; perf cannot record here" in result.stderr
    assert "kernel.perf_event_paranoid" in result.stderr and "warning" not in result.stderr
    assert "in_main" in result.stdout
    assert data.stat().st_uid != 0 and data.stat().st_mode & 0o777 == 0o600


def test_cpu_time_of_threads_children_and_new_programs_and_none_of_sleep(hotlens, family):
    result, data = family
    check_places(hotlens, data, result.stderr, *"in_main in_thread in_child after_exec after_sleep".split())
    # The program cannot count its own start and end. Nothing may be counted twice.
    assert 1 <= milliseconds(hotlens, data).total() / own_count(result.stderr) < 1.5
    rows = hotlens.report(data, "-s", "comm", "-S", "in_thread", "--no-children", "-g", "none")
    assert [row["Command"] for row in rows] == ["busy) R ("]


def test_perf_reads_the_file_with_its_chains_registers_and_build_ids(hotlens, family, program):
    _, data = family

    def perf(*words):
        return output_of(REFERENCE_PERF, *words, "-f", "-i", data, env=hotlens.environment(data.parent))

    samples = [text.split() for text in perf("script", "-F", "ip,sym", "--no-inline").split("\n\n")]
    chains = [words[1:6:2] for words in samples if words[1:2] == ["in_main"]]
    # A stop may come before the function has made its frame, and one after it has left it.
    assert chains.count(["in_main", "outer", "main"]) >= max(len(chains) - 2, 1)
    rows = hotlens.report(data, "-n", "-s", "sym", "--no-children", "-g", "none")
    assert [int(row["Samples"]) for row in rows if row["Symbol"] == "[.] in_main"] == [len(chains)]
    for line in perf("script", "-G", "-F", "ip,uregs").splitlines():
        assert line.split() == ["800"] or f"IP:0x{line.split()[0]} " in line and "CS:0x33 " in line
    build_id = output_of("readelf", "-n", program).split("Build ID: ")[1].split()[0]
    assert f"{build_id} {data.parent}/program" in perf("buildid-list")


def test_more_idle_threads_than_files_can_be_kept_open_for(hotlens, program, tmp_path):
    result = hotlens(*PTRACE, program, "crowd", cwd=tmp_path)
    check_places(hotlens, tmp_path / "perf.data", result.stderr, "in_main")
    assert milliseconds(hotlens, tmp_path / "perf.data").total() >= own_count(result.stderr)


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def hold_up(sampler, pid):
    """Stops the sampler at a moment when the program is asleep, and so not waiting for it."""
    def attempt():
        sampler.send_signal(signal.SIGCONT)
        wait_until(lambda: state(pid) == "S")
        sampler.send_signal(signal.SIGSTOP)
        wait_until(lambda: state(sampler.pid) == "T")
        return state(pid) == "S"

    wait_until(attempt)


def test_time_that_passes_while_the_sampler_is_held_up_is_not_given_to_later_code(hotlens, program, tmp_path):
    with started(hotlens, tmp_path, *PTRACE, program, "stages", stderr=subprocess.PIPE) as run:
        hold_up(run, int(run.stdout.readline()))
        print(file=run.stdin, flush=True)
        assert run.stdout.readline() == "halfway\n"
        run.send_signal(signal.SIGCONT)
        stderr = run.communicate("\n")[1]
    check_places(hotlens, tmp_path / "perf.data", stderr, "in_main", "in_child")
    spent = milliseconds(hotlens, tmp_path / "perf.data")
    # Of its 500 ms, the next sample may take as much as any sample stands for, which is about 20.
    assert spent["unwatched"] == 0 and spent[UNSAMPLED] > 250
    assert spent.total() >= own_count(stderr)


def test_samples_name_their_processor(hotlens, program, tmp_path):
    processor = max(os.sched_getaffinity(0))
    hotlens(*PTRACE, "taskset", "-c", processor, program, "exec", cwd=tmp_path)
    rows = hotlens.report(tmp_path / "perf.data", "-s", "sym,cpu")
    assert [int(row["CPU"]) for row in rows if row["Symbol"] == "[.] after_exec"] == [processor]


def test_a_32_bit_program(hotlens, lab, tmp_path):
    source = BURN + 'BURNER(inner) int main(void) { tell("start", 0); inner(); return 0; }'
    result = hotlens(*PTRACE, "-g", lab.compile(source, FLAGS + " -m32").path, cwd=tmp_path)
    check_places(hotlens, tmp_path / "perf.data", result.stderr, "inner")
    callers = {stack.split(";")[-2] for stack in folded(hotlens, tmp_path / "perf.data", "-S", "inner")}
    assert callers == {"main"}


def test_a_library_that_takes_the_place_of_a_closed_one(hotlens, lab, program, tmp_path):
    libraries = [lab.compile(f"{BURN} BURNER({name})", "-O2 -shared -fPIC", name=f"{name}.so").path
                 for name in ("first", "other")]
    result = hotlens(*PTRACE, program, "libraries", *libraries, cwd=tmp_path)
    check_places(hotlens, tmp_path / "perf.data", result.stderr, "first", "other")


def test_stops_do_not_make_system_calls_fail_or_count_waiting(hotlens, program, tmp_path):
    result = hotlens(*PTRACE, "-F", "10000", program, "waits", cwd=tmp_path)
    check_places(hotlens, tmp_path / "perf.data", result.stderr, "after_sleep")
    assert milliseconds(hotlens, tmp_path / "perf.data").total() >= own_count(result.stderr)


def test_signals_and_job_control_reach_the_command_and_its_code_is_ours(hotlens, program):
    assert "ended with code 7" in hotlens(*PTRACE, program, "signals", status=7).stderr


@pytest.mark.parametrize("sampler, passed_on", [("perf", signal.SIGTERM), ("ptrace", signal.SIGINT)])
def test_an_interrupted_run_keeps_its_recording(hotlens, program, tmp_path, sampler, passed_on):
    """Only hotlens gets the signal. perf, when it is interrupted, terminates its command."""
    with started(hotlens, tmp_path, "run", "--sampler", sampler, program, "forever") as run:
        assert run.stdout.readline() == "started\n"
        run.send_signal(signal.SIGINT)
        assert "in_main" in run.stdout.read()
    assert run.returncode == 128 + passed_on
    assert not list(tmp_path.glob("*.part*"))


@pytest.mark.parametrize("sampler", ["perf", "ptrace"])
def test_ctrl_c_ends_the_command_and_the_browser_opens(hotlens, program, sampler):
    with Terminals(hotlens) as terminal:
        screen = terminal("run", "--sampler", sampler, program, "forever")
        screen.shows("started")
        screen.press("C-c").shows(r"in_main(.|\n)*h help")
        screen.press("/", "in_main", "Enter", "Enter").shows(r"^ in_main at \S+ has [\d.]+% of")
        screen.press("Q").ends(128 + signal.SIGINT)


def test_the_page_of_a_recording_with_callers(hotlens, family):
    page = unpacked(hotlens("html", "-i", family[1], "-o", "-").stdout)
    assert "outer" in str(page["profile"]) and "in_main" in [part.get("name") for part in page.values()]


def test_a_child_that_outlives_the_command_is_let_go(hotlens, program, tmp_path):
    with started(hotlens, tmp_path, *PTRACE, program, "daemon") as run:
        assert run.wait(timeout=60) == 0
        assert run.communicate("x")[0] == "still here\n"


def test_perf_is_preferred_and_the_last_recording_is_kept(hotlens, program, tmp_path):
    (tmp_path / "perf.data").write_text("earlier")
    result = hotlens("run", "--memory", program, "exec", cwd=tmp_path)
    assert "through perf." in result.stderr and "after_exec" in result.stdout
    assert (tmp_path / "perf.data.old").read_text() == "earlier"
    attributes = output_of("perf", "evlist", "-v", "-i", tmp_path / "perf.data")
    assert "REGS_USER" in attributes or "DATA_SRC" in attributes


@pytest.mark.parametrize("refused, chosen", [("nothing", "branch stacks"), ("any", "can, through perf")])
def test_the_best_way_that_works_is_chosen(hotlens, tmp_path, refused, chosen):
    """A stand-in for perf on a machine with hardware counters, which refuses one word."""
    recording = Recording(Event("cycles:P", type=0, config=0, precise=3)).write(tmp_path / "cycles", "pipe")
    fake = tmp_path / "perf"
    fake.write_text(f"""#!/bin/sh
        for word; do [ "$word" = {refused} ] && exit 1; [ "$last" = -o ] && out=$word; last=$word; done
        [ "$out" = - ] || exec >"$out"
        exec cat '{recording}'
        """)
    fake.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert chosen in hotlens("run", "--record-only", "true", cwd=tmp_path, env=env).stderr


def test_callers_are_recorded_where_the_kernel_keeps_its_own_frames_back(hotlens, tmp_path):
    recording = Recording().write(tmp_path / "clock", "pipe")
    fake = tmp_path / "perf"
    fake.write_text(f"""#!/bin/sh
        case "$*" in *--user-callchains*) ;; *) exit 255 ;; esac
        for word; do [ "$last" = -o ] && out=$word; last=$word; done
        [ "$out" = - ] || exec >"$out"
        exec cat '{recording}'
        """)
    fake.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert "through perf." in hotlens("run", "-g", "--record-only", "true", cwd=tmp_path, env=env).stderr


def test_a_recording_that_cannot_be_written_leaves_the_last_one(hotlens, program, tmp_path):
    (tmp_path / "perf.data").write_text("earlier")
    result = Hotlens(shutil.which("prlimit"))("--fsize=512", hotlens.path, *PTRACE, program, "exec",
                                              cwd=tmp_path, status=1)
    assert "perf.data" in result.stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("perf.data", "earlier")]


def test_without_perf(hotlens, program):
    result = hotlens("run", program, "exec", env={"PATH": "/nowhere"})
    assert "through ptrace; cannot run perf" in result.stderr and "after_exec" in result.stdout


def test_where_a_sampler_is_insisted_on_and_denied(confined):
    assert "perf cannot record" in confined("perf_event_open", "--sampler=perf", "true", status=1).stderr
    assert "ptrace_scope" in confined("ptrace", "--sampler=ptrace", "touch", "ran", status=1).stderr
    assert not [path for path in confined.folder.iterdir() if path.name == "ran" or "perf.data" in path.name]


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "name a command"),
    (["--sampler", "gdb", "true"], 2, "write auto, perf or ptrace"),
    (["-o", "-", "true"], 2, "name a regular file"),
    (["--sampler=ptrace", "-F", "1000000", "true"], 2, "at most 20000"),
    (["-o", "no/folder", "true"], 1, "cannot write no/folder"),
    (["./absent"], 1, "cannot run ./absent: No such file"),
    (["script"], 1, "Write ./script"),
    (["--sampler=ptrace", "./script"], 1, "cannot run ./script: No such file"),
])
def test_mistakes_leave_the_last_recording_alone(hotlens, tmp_path, arguments, status, message):
    (tmp_path / "perf.data").write_text("earlier")
    (tmp_path / "script").write_text("#!/no/interpreter\n")
    (tmp_path / "script").chmod(0o755)
    env = {"PATH": "/nowhere"} if arguments == ["script"] else {}
    assert message in hotlens("run", *arguments, cwd=tmp_path, status=status, env=env).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["perf.data", "script"]
    assert (tmp_path / "perf.data").read_text() == "earlier"
