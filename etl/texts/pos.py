"""Part-of-speech tags from TextBlob's bundled English lexicon, which needs no download."""

from collections.abc import Sequence


def pos_tags(words: Sequence[str]) -> list[str]:
    """One Penn Treebank tag for each word."""
    from textblob.en import parser  # imports NLTK, which is slow

    tagged = parser.find_tags([word.replace("’", "'") for word in words])
    # The lexicon writes a word that can be either as "NN|JJ".
    return [tag.partition("|")[0] for _, tag in tagged]
