"""What posts mean, as vectors from a pretrained sentence model that runs on this machine."""

from torhid.meaning.encoder import Encoder, Vectors, open_model, prose
from torhid.meaning.files import DEFAULT_MODEL
from torhid.meaning.words import unit, word_vectors

__all__ = ["DEFAULT_MODEL", "Encoder", "Vectors", "open_model", "prose", "unit", "word_vectors"]
