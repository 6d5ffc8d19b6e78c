from tests.support.corpus import fit, make_site, site, subject_words
