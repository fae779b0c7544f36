"""PostgreSQL's roles: researchers read, and the dashboard also writes its own three tables."""

import sqlalchemy as sa

from rejoinder.errors import RejoinderError

READER = "rejoinder_reader"
DASHBOARD = "rejoinder_dashboard"

_BESIDES_READING = {
    READER: [f"ALTER ROLE {READER} SET default_transaction_read_only = on"],
    DASHBOARD: [
        f"GRANT INSERT ON verdicts TO {DASHBOARD}",
        f"GRANT INSERT, UPDATE, DELETE ON notes TO {DASHBOARD}",
        f"GRANT INSERT, UPDATE ON corrections TO {DASHBOARD}",
    ],
}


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
        f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}",
        *_BESIDES_READING[role],
    ):
        connection.exec_driver_sql(statement)
