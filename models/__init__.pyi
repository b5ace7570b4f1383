from .cadtd import CADTD as CADTD
from .corroboration import Corroboration as Corroboration
from .observations import Observations as Observations
from .srtd import SRTD as SRTD
from .tsc import build_tsc as build_tsc
from .weighted_cadtd import WeightedCADTD as WeightedCADTD
