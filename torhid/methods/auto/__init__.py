"""`auto`, the default method. docs/auto.md explains it."""

from torhid.methods.auto.fit import AutoSettings, fit
from torhid.methods.auto.scorer import AutoScorer
from torhid.methods.contract import Method

METHOD = Method(AutoSettings, fit, AutoScorer.restore)
