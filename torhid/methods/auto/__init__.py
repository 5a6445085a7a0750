"""`auto`, the default method. docs/auto.md explains it."""

from torhid.methods.auto.fit import AutoSettings, fit, gather
from torhid.methods.auto.scorer import AutoScorer
from torhid.methods.contract import Method

METHOD = Method("auto", AutoSettings, fit, AutoScorer.restore, gather)
