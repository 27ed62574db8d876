"""Fast, exact link prediction for networkx."""

from . import plot
from ._data.edges import Edges, read_graph
from ._evaluation.comparison import Comparison
from ._evaluation.evaluate import evaluate
from ._evaluation.index_result import IndexResult
from ._evaluation.metric import Metric
from ._evaluation.multi_graph import Evaluations
from ._evaluation.report import Evaluation
from ._functions import (
    cclp_index,
    dcclp_index,
    katz_index,
    l3_index,
    learned_index,
    local_path_index,
    split_edges,
    tpsr3_index,
    tune_dcclp,
)
from ._indices.custom import PathIndex
from ._indices.tuning import TuningResult
from ._indices.white_shark import white_shark_optimize
from ._learned import TrainingPlan
from ._predicted_links import PredictedLinks
from ._predictor import Predictor, top_links

__version__ = "0.2.0"

__all__ = [
    "Comparison",
    "Edges",
    "Evaluation",
    "Evaluations",
    "IndexResult",
    "Metric",
    "PathIndex",
    "PredictedLinks",
    "Predictor",
    "TrainingPlan",
    "TuningResult",
    "cclp_index",
    "dcclp_index",
    "evaluate",
    "katz_index",
    "l3_index",
    "learned_index",
    "local_path_index",
    "plot",
    "read_graph",
    "split_edges",
    "top_links",
    "tpsr3_index",
    "tune_dcclp",
    "white_shark_optimize",
]
