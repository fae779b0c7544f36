"""PostgreSQL's read-only role, for the dashboard and researchers."""

import sqlalchemy as sa

from rejoinder.errors import RejoinderError

READER = "rejoinder_reader"


def grant_reader(connection: sa.Connection, password: str) -> None:
    if connection.dialect.name != "postgresql":
        raise RejoinderError("SQLite has no roles. Unset REJOINDER_READER_PASSWORD.")
    exists = connection.scalar(sa.text(f"SELECT 1 FROM pg_roles WHERE rolname = '{READER}'"))
    # Hashed here, so that the server's log cannot show it.
    driver = connection.connection.driver_connection
    hashed = driver.pgconn.encrypt_password(password.encode(), READER.encode(), b"scram-sha-256")  # type: ignore[union-attr]
    for statement in (
        f"{'ALTER' if exists else 'CREATE'} ROLE {READER} LOGIN PASSWORD '{hashed.decode()}'",
        f"ALTER ROLE {READER} SET default_transaction_read_only = on",
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
        f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {READER}",
    ):
        connection.exec_driver_sql(statement)
