from tests.support.planted import new_site, site
