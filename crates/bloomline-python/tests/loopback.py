"""A Spark session that listens only on this machine, for the tests and the benchmark."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pyspark
from pyspark.sql import SparkSession

TWO_EXECUTORS = "local-cluster[2,1,1024]"


@contextmanager
def spark_home() -> Iterator[None]:
    """Sets up the JVM that all later sessions share."""
    with tempfile.TemporaryDirectory() as home:
        # Separate executors leave their files under SPARK_HOME.
        for name in "bin", "jars", "python":
            Path(home, name).symlink_to(Path(pyspark.__file__).with_name(name))
        settings = {
            "SPARK_HOME": home,
            "SPARK_SCALA_VERSION": "2.13",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            "PYSPARK_PYTHON": sys.executable,
            "PYTHONWARNINGS": "ignore::FutureWarning",
        }
        with mock.patch.dict(os.environ, settings):
            yield


def session(master: str, settings: dict[str, str]) -> SparkSession:
    builder = SparkSession.Builder().master(master)
    for name, value in {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        **settings,
    }.items():
        builder = builder.config(name, value)
    return builder.getOrCreate()


def read_proc(process: str, name: str) -> str:
    """One of Linux's files about a process, which may have ended."""
    try:
        return Path("/proc", process, name).read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def descendants() -> list[str]:
    """The ids of this process and of all that it started, on Linux."""
    processes = [name for name in os.listdir("/proc") if name.isdigit()]
    parents = {each: read_proc(each, "stat").rpartition(")")[2].split()[1:2] for each in processes}
    family = [str(os.getpid())]
    for member in family:
        family.extend(each for each in processes if parents[each] == [member])
    return family
