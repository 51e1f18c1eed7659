"""All SQL, and the migrations."""

from service.store.database import Database
from service.store.diagnostics import DiagnosticsStore
from service.store.fits import FitStore
from service.store.models import ModelStore
from service.store.records import Identity, ModelRecord, Status
from service.store.refs import NAME_RULE, Ref, is_name

__all__ = [
    "NAME_RULE",
    "Database",
    "DiagnosticsStore",
    "FitStore",
    "Identity",
    "ModelRecord",
    "ModelStore",
    "Ref",
    "Status",
    "is_name",
]
