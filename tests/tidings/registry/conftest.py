from tests.support.desks import idle_desk, runner
from tests.support.newsroom import memory_site, newsroom, pair_models, site, spawn
