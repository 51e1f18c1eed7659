"""From bytes, frames and rows to typed columns, with every problem located."""

from gpengine.tables.appending.merging import append
from gpengine.tables.dataset import Dataset
from gpengine.tables.export import training_table
from gpengine.tables.files.sought import Sought
from gpengine.tables.files.sources import read_blocks, read_table
from gpengine.tables.infer.inspection import Inspection
from gpengine.tables.infer.training import inspect, prepare
from gpengine.tables.options import ReadingOptions, Revision, TableOptions
from gpengine.tables.query.encoder import Query, RowEncoder
from gpengine.tables.query.row_schema import row_model
from gpengine.tables.schema import Feature, Schema, Target
from gpengine.tables.table import Table
from gpengine.tables.values.units import conversion, convert

__all__ = [
    "Dataset",
    "Feature",
    "Inspection",
    "Query",
    "ReadingOptions",
    "Revision",
    "RowEncoder",
    "Schema",
    "Sought",
    "Table",
    "TableOptions",
    "Target",
    "append",
    "conversion",
    "convert",
    "inspect",
    "prepare",
    "read_blocks",
    "read_table",
    "row_model",
    "training_table",
]
