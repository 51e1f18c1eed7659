"""All SQL, and the migrations."""

from service.store.aliases import AliasStore
from service.store.database import Database
from service.store.diagnostics import DiagnosticsStore
from service.store.fits import FitStore
from service.store.heads import Among, parents
from service.store.jobs import JobStore
from service.store.models import Admission, Head, ModelStore
from service.store.receipts import Claim, Receipt, ReceiptStore
from service.store.records import UNFINISHED, Identity, Job, Lineage, ModelRecord, Status
from service.store.refs import ALIAS_RULE, NAME_RULE, Ref, is_alias, is_name

__all__ = [
    "ALIAS_RULE",
    "NAME_RULE",
    "UNFINISHED",
    "Admission",
    "AliasStore",
    "Among",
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
    "Status",
    "is_alias",
    "is_name",
    "parents",
]
