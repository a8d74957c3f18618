"""Threads that share a filter, and Ctrl-C."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest
from support import exact, holding, run_python

from bloomline import Filter


@pytest.fixture(autouse=True)
def switch_threads_often():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def together(*tasks):
    start = threading.Barrier(len(tasks))

    def run(task):
        start.wait()
        return task()

    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(run, tasks))


@pytest.mark.parametrize("kind", ["blocked", "compact", "counting", "scalable"])
def test_no_key_is_lost(kind):
    parts = np.arange(80_000).reshape(4, -1)
    bloom = Filter(100 if kind == "scalable" else parts.size, kind=kind)
    bloom.add("first")

    def add_and_ask():
        for key in parts[3].tolist():
            bloom.add(key)
            assert key in bloom

    def look():
        for _ in range(10):
            assert "first" in Filter.from_bytes(bloom.copy().to_bytes())
            assert bloom.contains_many(["first"]).all() and bloom.health().fill_ratio > 0

    together(
        lambda: bloom.update(parts[0]),
        lambda: bloom.update(pa.array(parts[1])),
        lambda: bloom.update(parts[2].tolist()),
        add_and_ask,
        look,
    )
    assert bloom.contains_many(parts.ravel()).all()


def test_a_key_is_new_to_one_thread():
    bloom, keys = exact(), np.arange(10_000)
    answers = together(
        lambda: [bloom.add_if_new(key) for key in keys.tolist()],
        *[lambda: bloom.add_many_if_new(keys)] * 3,
    )
    assert (np.sum(answers, axis=0) == 1).all()


def test_opposite_merges_do_not_deadlock():
    left, right = holding("a"), holding("b")

    def merge(into, other):
        for _ in range(300):
            into |= other

    together(lambda: merge(left, right), lambda: merge(right, left), lambda: merge(left, left))
    assert left.to_bytes() == right.to_bytes() == holding("ab").to_bytes()


@pytest.mark.parametrize("pack", [np.array, pa.array, lambda keys: pa.chunked_array([keys])])
def test_other_threads_run_while_a_column_is_read(pack):
    bloom, keys = exact(), np.zeros(500_000, np.int8)
    keys[0], keys[-1] = 1, 2
    column, seen_midway = pack(keys), False
    with ThreadPoolExecutor(1) as pool:
        # With the GIL held, no thread could ever see the first key without the last.
        for _ in range(100):
            bloom.clear()
            call = pool.submit(bloom.update, column)
            while not call.done():
                seen_midway |= 1 in bloom and 2 not in bloom
            if seen_midway:
                break
    assert seen_midway


@pytest.mark.skipif(sys.platform == "win32", reason="needs setitimer")
@pytest.mark.parametrize("method", ["update", "contains_many", "add_many_if_new", "from_keys"])
@pytest.mark.parametrize(
    "keys",
    [
        "itertools.repeat(long)",
        "[long] * 10**7",
        "np.broadcast_to(7, 10**15)",
        "pa.DictionaryArray.from_arrays(np.zeros(10**8, np.int8), [long])",
        "pa.chunked_array([pa.array([long] * 100)] * 10**5)",
    ],
)
def test_ctrl_c_stops_a_long_call(method, keys):
    modules = ["itertools", "signal", "numpy as np"] + ["pyarrow as pa"] * ("pa." in keys)
    code = f"""
        import {", ".join(modules)}
        from bloomline import Filter
        bloom, long = Filter(1000), "a" * 20_000
        keys = {keys}
        results = []

        def interrupt(*_):
            raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, interrupt)
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            # Only the call itself can raise before `extend` has stored its result.
            results.extend(map(bloom.{method}, [keys]))
        except KeyboardInterrupt:
            print(len(results), bloom.add_if_new("after"))
    """
    assert run_python(code) == "0 True"


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.parametrize("call", ["bloom.update(keys)", "bloom.__ior__(other)", "bloom.health()"])
def test_a_forked_child_can_use_a_filter_that_was_busy(call):
    code = f"""
        import os, signal, threading
        import numpy as np
        from bloomline import Filter
        keys = np.arange(100_000)
        bloom, other = Filter(200_000), Filter(200_000)
        bloom.update(keys)

        def keep_busy():
            while len(statuses) < 10:
                {call}

        statuses = []
        threading.Thread(target=keep_busy).start()
        while len(statuses) < 10:
            if os.fork() == 0:
                signal.alarm(10)
                bloom.update(keys[:10])
                os._exit(1 not in bloom)
            statuses.append(os.wait()[1])
        print(set(statuses))
    """
    assert run_python(code) == "{0}"
