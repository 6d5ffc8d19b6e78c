"""What can be set about training."""

from typing import Annotated, Literal

from msgspec import Meta

from tidings.settings import Settings

EncoderName = Literal["sentence", "ngrams", "lda", "topicvec"]
"""Those that read text, and so suit any site."""
ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class TrainSettings(Settings, frozen=True, kw_only=True):
    recipe: Annotated[
        Literal["learned", "paper"],
        Meta(description="Rank with weights learned from the log, or by cluster membership alone, as in the paper."),
    ] = "learned"
    encoder: Annotated[
        Literal["auto", EncoderName, "given"],
        Meta(
            description="What turns articles into vectors. auto is the one that validates best, or lda for --recipe "
            "paper; given is each article's `embedding`."
        ),
    ] = "auto"
    clusterer: Annotated[Literal["kmeans", "hdbscan"], Meta(description="What groups the articles.")] = "kmeans"
    topic_count: Annotated[
        int, Meta(ge=2, le=500, description="Topics of LDA or TopicVec; a small corpus gets fewer.")
    ] = 50
    topic_prior: Annotated[
        float, Meta(ge=0.02, le=10, description="Dirichlet prior on an article's topics; lower means fewer each.")
    ] = 0.1
    cluster_count: Annotated[
        int,
        Meta(
            ge=0,
            le=1000,
            description="Clusters of k-means; a small corpus gets fewer. 0 is 32, or 12 for --recipe paper.",
        ),
    ] = 0
    min_cluster_share: Annotated[
        float, Meta(gt=0, le=0.5, description="HDBSCAN's smallest cluster, as a share of the articles.")
    ] = 0.02
    min_samples: Annotated[
        int, Meta(ge=1, le=200, description="Neighbours by which HDBSCAN judges density; more means more noise.")
    ] = 3
    hdbscan_dimensions: Annotated[
        int, Meta(ge=0, le=64, description="Dimensions to which articles are reduced for HDBSCAN; 0 tries several.")
    ] = 0
    co_read_weight: Annotated[
        Annotated[float, Meta(ge=0, le=0.99)] | None,
        Meta(description="How far vectors stress co-reads; 0 is text alone. By default 0.3, or 0.5 for `paper`."),
    ] = None
    sentence_model: Annotated[
        str,
        Meta(min_length=1, description="The sentence encoder: a Hugging Face name or a folder. auto goes by language."),
    ] = "auto"
    sentence_tokens: Annotated[
        int, Meta(ge=8, le=512, description="Tokens of each article that the sentence encoder reads.")
    ] = 64
    word_vectors: Annotated[
        str, Meta(description="Word vectors for TopicVec (word2vec or GloVe format), in place of training them.")
    ] = ""
    rarity: Annotated[bool, Meta(description="In the paper's ranker, stress clusters that few readers share.")] = True
    seed: Annotated[int, Meta(ge=0, lt=2**32, description="The same input and seed give the same model.")] = 0
