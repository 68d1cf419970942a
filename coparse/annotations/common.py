"""The legend of a run that is told nothing."""

from coparse.annotations.legend import Legend
from coparse.networks.vocabulary import CANDIDATES

COMMON = Legend.from_names(CANDIDATES)
