from .api import run as run
from .comparison import diff as diff
from .event import Event as Event
from .event import load_event as load_event
from .progress import Listener as Listener
from .resolving.api import resolve as resolve
from .result import Result as Result
from .result import load as load
