"""Word vectors from a user's file."""

from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import open as open_compressed

from offline.content.corpus import Corpus
from tidings.errors import TidingsError
from tidings.models.embeddings import Floats

_MAX_WORDS = 500_000  # such files list the commonest words first


def read_word_vectors(path: Path, corpus: Corpus) -> tuple[Corpus, Floats]:
    """The corpus cut down to the words that the file has, and their vectors."""
    try:
        with open_compressed(str(path.resolve()), "rb") as file:
            has_header = len(file.readline(1000).split()) == 2
        found = KeyedVectors.load_word2vec_format(
            str(path.resolve()), binary=".bin" in path.suffixes, no_header=not has_header, limit=_MAX_WORDS
        )
    except (OSError, ValueError, EOFError, TypeError, NotImplementedError) as error:
        raise TidingsError(
            f"cannot read word vectors from {path} ({error!s:.100}); give word2vec or GloVe text, or a word2vec .bin"
        ) from None
    rows = {word.casefold(): row for word, row in reversed(found.key_to_index.items())}
    corpus = corpus.keeping([number for number, word in enumerate(corpus.vocabulary.terms) if word in rows])
    if corpus.matrix.shape[1] < 2:
        raise TidingsError(f"{path} has none of the articles' words; leave out --word-vectors to train them")
    return corpus, np.nan_to_num(found.vectors[[rows[word] for word in corpus.vocabulary.terms]], posinf=0, neginf=0)
