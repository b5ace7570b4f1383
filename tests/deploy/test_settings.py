import dask
import pytest

from truthsift.cli.cluster import overlay
from truthsift.data.errors import InputError
from truthsift.deploy.condor import Request
from truthsift.deploy.pool import directives
from truthsift.deploy.sandbox import start_script
from truthsift.deploy.settings import ClusterSettings


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"kind": "condor"}, "unknown cluster 'condor'"),
        ({"workers": 0}, "workers"),
        ({"workers": 5, "max_workers": 2}, "max_workers is less"),
        ({"deadline": "soon"}, "not a time"),
        ({"deadline": ""}, "not a time"),
        ({"timeout": "0s"}, "above zero"),
        ({"memory": "4096"}, "not a size"),
        ({"disk": "plenty"}, "not a size"),
        ({"port": 70000}, "port"),
        ({"directives": ["rank"]}, "KEY=VALUE"),
        ({"directives": ["queue 5 x=1"]}, "not the name"),
        ({"requirements": "true\nqueue 100"}, "one line"),
    ],
)
def test_bad_settings_are_named(flags, message):
    with pytest.raises(InputError, match=message):
        overlay(ClusterSettings(), flags)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, (1, 10)),
        ({"workers": 4}, (4, 4)),
        ({"workers": 4, "max_workers": 40}, (4, 40)),
        ({"workers": 4, "min_workers": 2}, (2, 4)),
        ({"min_workers": 20}, (20, 20)),
        ({"max_workers": 3}, (1, 3)),
    ],
)
def test_worker_range(given, expected):
    assert ClusterSettings(**given).worker_range(1, 10) == expected


def test_flags_outrank_the_event_file():
    event = ClusterSettings(max_workers=2, cores=4, directives={"rank": "Mips", "priority": 1})
    laid = overlay(event, {"workers": 6, "deadline": "2h", "directives": ["priority = 5"]})
    assert laid.worker_range(1, 10) == (6, 6)
    assert (laid.cores, laid.seconds("deadline")) == (4, 7200)
    assert laid.directives == {"rank": "Mips", "priority": "5"}
    assert event.directives["priority"] == 1


def test_the_sites_configuration_lies_under_the_settings():
    site = {
        "cores": 8,
        "memory": "32GB",
        "job-script-prologue": ["module load site"],
        "job-extra-directives": {"Requirements": "Old", "+Site": '"x"', "Periodic_Remove": "Late"},
    }
    settings = ClusterSettings(
        memory="2GB", requirements="New", prologue=("echo mine",), container="docker://image"
    )
    with dask.config.set({f"jobqueue.htcondor.{key}": value for key, value in site.items()}):
        request = Request.of(settings, cores=1, memory="4GiB")
    lines = directives(settings, request, "run", ["sent/a"])

    assert (request.cores, request.memory) == (8, "2GB")
    assert (lines["requirements"], lines["+Site"]) == ("New", '"x"')
    assert "Requirements" not in lines
    assert lines["container_image"] == "docker://image"
    assert lines["periodic_remove"].endswith("> 960) || (Late)")
    assert start_script(settings, request).endswith(
        'module load site\necho mine\ncd "$scratch"\nexec python3 "$@"\n'
    )
