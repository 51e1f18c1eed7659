"""Projects. Every query by name or id is for the project of the current caller.

Tables that are keyed by a name hold it as `project/name`, or bare for the default project.
"""

import re

import sqlalchemy as sa

from gpengine_service.caller import DEFAULT_PROJECT, current_caller
from gpengine_service.errors import RequestError
from gpengine_service.store.tables import models

PROJECT_RULE = (
    "A project's name is 1 to 30 lower-case ASCII letters, digits, '_' or '-', and starts with a "
    "letter or a digit."
)


def checked_project(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,29}", text):
        raise RequestError("invalid_project", PROJECT_RULE)
    return text


def qualified(name: str) -> str:
    project = current_caller().project
    return name if project == DEFAULT_PROJECT else f"{project}/{name}"


def bare(stored: str) -> str:
    return stored.rpartition("/")[2]


def is_callers() -> sa.ColumnElement[bool]:
    return models.c.project == current_caller().project


def project_of(connection: sa.Connection, model_id: str) -> str:
    query = sa.select(models.c.project).where(models.c.id == model_id)
    return connection.scalar(query) or DEFAULT_PROJECT
