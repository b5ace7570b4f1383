import os
import subprocess
import sys
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def need():
    """Skip a test for want of something outside the project; in CI, fail it instead."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return check


@pytest.fixture(scope="session")
def shared(need):
    need(SHARED.is_dir(), "the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TRUTHSIFT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("config")))
        yield


@pytest.fixture(scope="session")
def truthsift():
    """Run the installed command as a user would."""

    def command(*arguments, **options):
        program = Path(sys.executable).with_name("truthsift")
        return subprocess.run(
            [program, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
        )

    return command
