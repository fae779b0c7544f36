from rejoinder_cli.options import Db, Port

DEFAULT_PORT = 8501


def dashboard(db: Db = None, port: Port = DEFAULT_PORT) -> None:
    """Serve the dashboard."""
    import rejoinder
    from rejoinder.settings import load_settings
    from rejoinder_dashboard.server import require_free_port, serve

    settings = load_settings(db=db)
    rejoinder.open(settings.db).close()  # a wrong --db is better told here than in a browser
    require_free_port(port)
    serve(settings.db, port)
