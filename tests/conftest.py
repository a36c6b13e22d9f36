import pytest

from pyoptim import _core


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
