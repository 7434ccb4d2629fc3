import pytest

from tests.jev.standin import StandIn

from .claude import Claude
from .isolation import leave_the_network
from .models import Messages


@pytest.fixture(scope="session", autouse=True)
def loopback_only():
    leave_the_network()


@pytest.fixture
def claude(tmp_path):
    with Messages() as model:
        yield Claude(tmp_path, model)
        assert "Tool result missing" not in str(model.requests)  # the client's silent repair of a broken pair
        assert not model.refusals


@pytest.fixture
def jev():
    with StandIn() as standin:
        yield standin
