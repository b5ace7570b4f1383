from .api import evaluate as evaluate
from .labels import read_labels as read_labels
from .scores import Evaluation as Evaluation
