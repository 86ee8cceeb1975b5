from .api.board import (
    FEWEST_CLUSTERS as FEWEST_CLUSTERS,
    LEVEL as LEVEL,
    Absent as Absent,
    Board as Board,
    Cell as Cell,
    Drop as Drop,
    Entrant as Entrant,
    MetricColumn as MetricColumn,
    Pair as Pair,
    Resolution as Resolution,
)
from .api.compiled import compiled as compiled
from .api.costly_metric import CostlyMetric as CostlyMetric, Segment as Segment, SegmentScore as SegmentScore
from .api.data import Example as Example, Input as Input, Table as Table
from .api.errors import BenchError as BenchError, Inapplicable as Inapplicable, unknown as unknown
from .api.hashing import fingerprint as fingerprint, item_seed as item_seed
from .api.hooks import hookimpl as hookimpl
from .api.metric import (
    Array as Array,
    CorpusMetric as CorpusMetric,
    CountMetric as CountMetric,
    LikelihoodMetric as LikelihoodMetric,
    Likelihoods as Likelihoods,
    MeanMetric as MeanMetric,
    Metric as Metric,
    TestSet as TestSet,
    ratio as ratio,
)
from .api.progress import Progress as Progress
from .api.results import Items as Items, Results as Results, RunRecord as RunRecord, Sweep as Sweep
from .api.settings import check_range as check_range, option as option, setting as setting, shown as shown
from .api.system import System as System
from .api.task import Prepared as Prepared, Task as Task
from .authoring.check import check as check
from .authoring.scaffold import new as new
from .boards.export import (
    StoredOutputs as StoredOutputs,
    export as export,
    export_outputs as export_outputs,
    stored_outputs as stored_outputs,
)
from .boards.score import score as score
from .boards.submit import submit as submit
from .datasets.prepare import prepare as prepare
from .runs.generate import generate as generate
from .runs.inventory import inventory as inventory
from .runs.leaderboard import leaderboard as leaderboard, write_pages as write_pages
from .runs.run import Outcome as Outcome, run as run
from .runs.tune import Tuning as Tuning, sweep as sweep, tune as tune
from .workspace.clean import clean as clean
from .workspace.restore import restore as restore
