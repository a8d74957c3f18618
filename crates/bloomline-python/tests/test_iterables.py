"""Batch calls on Python's own collections."""

from uuid import UUID

import numpy as np
import pytest
from support import assert_reads_as, exact, holding, run_python

from bloomline import Filter


@pytest.mark.parametrize("length", [0, 1, 9, 4095, 4096, 4097, 9000])
@pytest.mark.parametrize("collect", [list, tuple])
def test_any_length(collect, length):
    texts = [f"é{n % 2000}" * (n % 2000 % 9) for n in range(length)]
    assert_reads_as(collect(texts), texts)
    mixed = [[f"k{n}", n, None, (n, "a")][n % 4] for n in range(length)]
    assert_reads_as(collect(mixed), mixed)


@pytest.mark.parametrize("collect", [set, dict.fromkeys, iter, lambda keys: (key for key in keys)])
def test_any_iterable(collect):
    bloom = exact()
    bloom.update(collect(range(3000)))
    assert bloom.to_bytes() == holding(range(3000)).to_bytes()


@pytest.mark.parametrize(
    "keys", ["ada", b"ada", bytearray(b"ada"), memoryview(b"ada"), np.void(b"ada"), 7, None]
)
def test_one_key_is_not_taken_for_many(keys):
    bloom = exact()
    for call in bloom.update, bloom.contains_many, bloom.add_many_if_new, Filter.from_keys:
        with pytest.raises(TypeError, match=r"put it in a list|not iterable"):
            call(keys)


def failing(keys):
    yield from keys
    raise LookupError


@pytest.mark.parametrize("spoil", [failing, lambda keys: [*keys, 1j, "later"]])
def test_after_an_error_update_has_the_keys_before_it_and_add_many_if_new_has_none(spoil):
    keys, bloom = [str(n) for n in range(1500)], exact()
    with pytest.raises((LookupError, TypeError)):
        bloom.add_many_if_new(spoil(keys))
    assert bloom.to_bytes() == exact().to_bytes()
    with pytest.raises((LookupError, TypeError)):
        bloom.update(spoil(keys))
    assert bloom.to_bytes() == holding(keys).to_bytes()


def test_text_before_a_lone_surrogate_is_added():
    bloom = exact()
    with pytest.raises(UnicodeEncodeError):
        bloom.update(["a", "é", "\ud800", "later"])
    assert bloom.to_bytes() == holding("aé").to_bytes()


def test_a_list_that_shrinks_during_the_call_is_read_to_its_new_end():
    class Emptying(UUID):
        def __getattribute__(self, name):
            keys.clear()
            return super().__getattribute__(name)

    keys = []
    keys.extend(["a", Emptying(int=1), "b"])
    assert holding("a").contains_many(keys).tolist() == [True, False]


def test_a_generator_may_use_the_filter():
    bloom = exact()
    bloom.update(n for n in range(3000) if n not in bloom and bloom.add_if_new(-n - 1))
    assert bloom.contains_many(n for n in range(-3000, 3000) if n in bloom).sum() == 6000


def test_the_answers_can_be_changed():
    found = holding("a").contains_many(["a", "b"])
    found |= True
    assert found.all()


def test_numpy_is_needed_only_for_answers():
    code = """
        import sys, uuid
        sys.modules.update(numpy=None, pyarrow=None, pandas=None)
        from bloomline import Filter
        bloom = Filter.from_keys(iter(["ada", None, float("nan"), uuid.UUID(int=1)]))
        bloom.update([7])
        try:
            bloom.add_many_if_new(["grace"])
        except ImportError:
            print("ada" in bloom, 7 in bloom, "grace" in bloom)
    """
    assert run_python(code) == "True True False"
