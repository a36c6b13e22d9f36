import pytest

from pyoptim import _core
from pyoptim.svm._machine import KernelMachine


def pytest_addoption(parser):
    parser.addoption(
        "--device",
        choices=("cpu", "cuda"),
        default="cpu",
        help="where kernel SVMs with a built-in kernel fit and predict, unless a test says",
    )


def pytest_configure(config):
    if config.getoption("device") == "cuda" and (obstacle := _core.cuda_obstacle()):
        raise pytest.UsageError(obstacle)


def card_unless_refused(estimator):
    given_kernel = callable(estimator.kernel) or estimator.kernel == "precomputed"
    return estimator.device if given_kernel else "cuda"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Cover a test's fixtures too. Fits on a cluster or in a new process stay on the CPU."""
    names_its_devices = item.path.name.startswith(("test_cuda", "test_device"))
    left_alone = names_its_devices or "after_fork" in item.name  # CUDA does not survive a fork
    with pytest.MonkeyPatch.context() as patch:
        if item.config.getoption("device") == "cuda" and not left_alone:
            patch.setattr(KernelMachine, "_requested_device", card_unless_refused)
        return (yield)


@pytest.fixture
def force_instruction_set():
    """A function that forces one, until the test ends."""
    before = _core.active_instruction_set()
    yield _core.force_instruction_set
    _core.force_instruction_set(before)


@pytest.fixture(scope="module")
def shared_cluster():
    """Closed after each file, since later tests fork, and measure memory."""
    from cluster_tools import start_cluster

    with start_cluster() as cluster:
        yield cluster


@pytest.fixture
def client(shared_cluster):
    """The current client for one test, which must leave nothing on the cluster."""
    from cluster_tools import leftovers
    from distributed import Client

    with Client(shared_cluster) as client:
        yield client
        assert leftovers(client) == []
