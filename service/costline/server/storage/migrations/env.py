"""Runs revisions inside the locked transaction that costline.server.storage.migrate opens."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
