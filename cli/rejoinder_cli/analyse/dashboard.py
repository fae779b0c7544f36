from typing import Annotated

from typer import Option

from rejoinder.errors import RejoinderError
from rejoinder_cli.options import Db, Port

DEFAULT_PORT = 8501


def dashboard(
    db: Db = None,
    port: Port = DEFAULT_PORT,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    behind_proxy: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="State that a proxy or a container's network guards the dashboard, "
            "and give the host name that browsers use. Can be repeated.",
        ),
    ] = None,
) -> None:
    """Serve the dashboard."""
    import rejoinder
    from rejoinder.settings import load_settings
    from rejoinder_dashboard.server import LOOPBACK, require_free_port, serve

    settings = load_settings(db=db)
    if host not in (LOOPBACK, "localhost") and not (settings.dashboard_password or behind_proxy):
        raise RejoinderError(
            f"Without a login, anyone could use the dashboard on {host}. Set "
            "REJOINDER_DASHBOARD_PASSWORD, or put it behind a proxy that has a login "
            "and say so with --behind-proxy NAME."
        )
    rejoinder.open(settings.db).close()  # a wrong --db is better told here than in a browser
    require_free_port(port, host)
    serve(settings, port, host=host, names=behind_proxy or ())
