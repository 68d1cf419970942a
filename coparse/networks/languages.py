"""The language that a run's labels are in, so that German's "Boot" is read as a boat."""

from collections.abc import Sequence

from coparse.networks.siglip import ENGLISH
from coparse.networks.vocabulary import WORDS

# A name's embedding is its mean over these. Other languages share few words with English, and read well in its prompts.
PROMPTS = {
    "en": ENGLISH,
    "de": ("ein foto von einem {}.", "ein {}"),
    "es": ("una foto de un {}.", "un {}"),
    "fr": ("une photo d'un {}.", "le {}"),
    "it": ("una foto di un {}.", "il {}"),
    "nl": ("een foto van een {}.", "een {}"),
    "pt": ("uma foto de um {}.", "um {}"),
}
COMMON = 0.5  # names are English if this share of them are common English words,
ODDS = 1.5  # or unless another language is so many times as likely


def language_of(names: Sequence[str]) -> str:
    """names are in lower case."""
    text = " ".join(names)
    if len(names) < 2 or sum(name in WORDS for name in names) >= COMMON * len(names) or max(text) > "ɏ":
        return "en"
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(PROMPTS))
    chances = dict(identifier.rank(text))
    return max(chances, key=lambda language: chances[language] * (ODDS if language == "en" else 1))
