"""PostgreSQL's roles: researchers read, and the dashboard also writes its own few tables."""

import sqlalchemy as sa

from rejoinder.errors import RejoinderError

READER = "rejoinder_reader"
DASHBOARD = "rejoinder_dashboard"

_DASHBOARD_WRITES = (
    "INSERT ON samples, drawn, verdicts",
    "INSERT, UPDATE, DELETE ON notes, corrections, answers",
    "INSERT, UPDATE ON thresholds",
)
# Roles belong to the whole server, so only a grant shows that one has been let into this store.
_ADMITTED = sa.text("""
    SELECT rolname FROM pg_roles
    WHERE rolname = ANY(:roles) AND has_table_privilege(oid, 'posts', 'SELECT')""")


def grant(connection: sa.Connection, role: str, password: str) -> None:
    if connection.dialect.name != "postgresql":
        raise RejoinderError(
            "SQLite has no roles. Unset REJOINDER_READER_PASSWORD and REJOINDER_FEEDBACK_PASSWORD."
        )
    exists = connection.scalar(sa.text(f"SELECT 1 FROM pg_roles WHERE rolname = '{role}'"))
    # Hashed here, so that the server's log cannot show it.
    driver = connection.connection.driver_connection
    hashed = driver.pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256")  # type: ignore[union-attr]
    for statement in (
        f"{'ALTER' if exists else 'CREATE'} ROLE {role} LOGIN PASSWORD '{hashed.decode()}'",
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
        *[f"ALTER ROLE {READER} SET default_transaction_read_only = on"] * (role == READER),
    ):
        connection.exec_driver_sql(statement)
    _admit(connection, role)


def renew_grants(connection: sa.Connection) -> None:
    """Lets the roles that use this store use the tables and views that a migration has made."""
    if connection.dialect.name == "postgresql":
        for role in connection.scalars(_ADMITTED, {"roles": [READER, DASHBOARD]}).all():
            _admit(connection, role)


def _admit(connection: sa.Connection, role: str) -> None:
    writes = _DASHBOARD_WRITES if role == DASHBOARD else ()
    for right in ("SELECT ON ALL TABLES IN SCHEMA public", *writes):
        connection.exec_driver_sql(f"GRANT {right} TO {role}")
