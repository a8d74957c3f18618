"""Files that processes share: mapped, and edited under the lock."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import COMMAND, KINDS, holding, run_python

from bloomline import Filter


@pytest.fixture
def path(tmp_path):
    holding(["ada"]).save(tmp_path / "seen.bloom")
    return tmp_path / "seen.bloom"


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "rotating"])
def test_a_mapped_filter_answers_as_a_loaded_one(path, kind):
    bloom = Filter.from_keys(range(1000), kind=kind, seed=3, key_type="int")
    bloom.save(path)
    mapped = Filter.load(path, mmap=True)
    assert "7" in mapped and mapped.health() == bloom.health()
    assert (mapped.contains_many(range(5000)) == bloom.contains_many(range(5000))).all()
    assert mapped.to_bytes() == bloom.to_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_mapping_is_shared_and_lasts_as_long_as_the_filter(path):
    def modes():
        lines = Path("/proc/self/maps").read_text().splitlines()
        return [line.split()[1] for line in lines if str(path) in line]

    mapped = Filter.load(path, mmap=True)
    assert modes() == ["r--s"]
    holding(["grace"]).save(path)
    assert "ada" in mapped and "grace" not in mapped
    del mapped
    assert modes() == []


def test_a_mapped_filter_is_read_only(path):
    mapped = Filter.load(path, mmap=True)
    for call in mapped.add, mapped.add_if_new, mapped.remove:
        for key in "ada", "grace":
            with pytest.raises(TypeError, match="read-only"):
                call(key)
    for call in mapped.update, mapped.add_many_if_new, mapped.remove_many:
        with pytest.raises(TypeError, match="read-only"):
            call(["grace"])
    for call in mapped.clear, lambda: mapped.__ior__(holding("b")):
        with pytest.raises(TypeError, match="read-only"):
            call()
    assert mapped.copy().add_if_new("grace") and "b" in mapped | holding("b")
    assert "grace" not in mapped


def test_a_mapping_is_checked_by_default(path):
    data = bytearray(path.read_bytes())
    data[200] ^= 1
    path.write_bytes(data)
    with pytest.raises(ValueError, match="damaged"):
        Filter.load(path, mmap=True)
    assert "ada" in Filter.load(path, mmap=True, verify=False)
    with pytest.raises(ValueError, match="needs mmap"):
        Filter.load(path, verify=False)


def test_a_filter_that_cannot_be_mapped_is_loaded(path):
    Filter.from_keys(["ada"], kind="rotating").save(path)
    assert "ada" in Filter.load(path, mmap=True)


def test_an_edit_is_saved_unless_it_raises(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    with Filter.edit(path.name) as bloom:
        bloom.add("grace")
        monkeypatch.chdir("..")
    with pytest.raises(ZeroDivisionError), Filter.edit(path) as bloom:
        bloom.add("alan")
        raise ZeroDivisionError
    assert path.read_bytes() == holding(["ada", "grace"]).to_bytes()
    assert list(path.parent.iterdir()) == [path]


def test_an_edit_needs_a_filter(tmp_path):
    for path in tmp_path / "missing", tmp_path / "missing" / "too":
        with pytest.raises(FileNotFoundError) as error, Filter.edit(path):
            pass
        assert error.value.filename == str(path)
    assert list(tmp_path.iterdir()) == []


def test_edits_lose_none_of_each_others_keys(path):
    def add(key):
        with Filter.edit(path) as bloom:
            bloom.add(key)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(20)))
    assert Filter.load(path).contains_many(range(20)).all()


def test_the_command_waits_for_an_edit(path):
    keys = path.with_name("keys")
    keys.write_text("alan\n")
    with Filter.edit(path) as bloom:
        command = subprocess.Popen([COMMAND, "add", path, keys])
        with pytest.raises(subprocess.TimeoutExpired):
            command.wait(0.3)
        bloom.add("grace")
    assert command.wait() == 0
    assert Filter.load(path).contains_many(["ada", "grace", "alan"]).all()


def test_an_edit_inside_another_is_an_error(path):
    with Filter.edit(path), pytest.raises(OSError, match="already"), Filter.edit(path):
        pass


@pytest.mark.skipif(sys.platform == "win32", reason="needs setitimer")
def test_ctrl_c_stops_the_wait_for_the_lock(path):
    code = """
        import signal
        from bloomline import Filter
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            Filter.edit("seen.bloom").__enter__()
        except KeyboardInterrupt:
            print("stopped")
    """
    with Filter.edit(path):
        assert run_python(code, path.parent) == "stopped"


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
def test_a_forked_child_neither_keeps_nor_ends_the_lock(path):
    code = f"""
        import fcntl, os, signal
        from bloomline import Filter

        def is_locked():
            with open({str(path.with_name(".seen.bloom.lock"))!r}) as lock:
                try:
                    return bool(fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB))
                except BlockingIOError:
                    return True

        def fork_in_an_edit():
            with Filter.edit({str(path)!r}) as bloom:
                bloom.add("grace")
                if os.fork() == 0:
                    return
                os.wait()
                print(is_locked(), flush=True)
                holder = os.getpid()
                if os.fork() == 0:
                    os.kill(holder, signal.SIGKILL)
                    os.close(write_end)
                    os.read(read_end, 1)
                    os._exit(0)
                signal.pause()

        # The orphan lives until this process closes the pipe.
        read_end, write_end = os.pipe()
        if os.fork() == 0:
            try:
                fork_in_an_edit()
            except OSError as error:
                print("forked child" in str(error), flush=True)
            os._exit(0)
        os.wait()
        print(is_locked())
    """
    assert run_python(code).split() == ["True", "True", "False"]
    assert "grace" not in Filter.load(path)
