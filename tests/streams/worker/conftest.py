from tests.support.desks import desk, idle_desk, real_desk, runner, short_waits
from tests.support.registry import mock_registry
