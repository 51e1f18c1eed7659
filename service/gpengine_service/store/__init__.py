"""All SQL, and the migrations."""

from gpengine_service.store.aliases import AliasStore
from gpengine_service.store.database import Database
from gpengine_service.store.diagnostics import DiagnosticsStore
from gpengine_service.store.fits import FitStore
from gpengine_service.store.heads import VersionFilter, parents
from gpengine_service.store.jobs import JobStore
from gpengine_service.store.models import Admission, Head, ModelStore
from gpengine_service.store.receipts import Claim, Receipt, ReceiptStore
from gpengine_service.store.records import UNFINISHED, Identity, Job, Lineage, ModelRecord, Status
from gpengine_service.store.refs import ALIAS_RULE, NAME_RULE, Ref, is_alias, is_name
from gpengine_service.store.scores import ScoreStore

__all__ = [
    "ALIAS_RULE",
    "NAME_RULE",
    "UNFINISHED",
    "Admission",
    "AliasStore",
    "Claim",
    "Database",
    "DiagnosticsStore",
    "FitStore",
    "Head",
    "Identity",
    "Job",
    "JobStore",
    "Lineage",
    "ModelRecord",
    "ModelStore",
    "Receipt",
    "ReceiptStore",
    "Ref",
    "ScoreStore",
    "Status",
    "VersionFilter",
    "is_alias",
    "is_name",
    "parents",
]
