"""What every forked command would otherwise do for itself as it starts."""

import gc

import psycopg  # noqa: F401
import sqlalchemy.dialects.postgresql
import sqlalchemy.dialects.sqlite  # noqa: F401
from fastapi.routing import iter_route_contexts

from costline.server.app import _routes

list(iter_route_contexts(_routes()))
gc.freeze()
