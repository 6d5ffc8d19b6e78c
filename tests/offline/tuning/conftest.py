from tests.support.sections import event_file, site
