from tests.support.newsroom import memory_site, newsroom, pair_models, site, spawn
