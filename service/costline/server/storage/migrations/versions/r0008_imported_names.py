"""Which of a sender's library names an imported version came from."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("library_versions", sa.Column("series", sa.Text))
    op.add_column("library_versions", sa.Column("sent_version", sa.BigInteger))
