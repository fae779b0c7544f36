"""Each page's cost as its store grows tenfold: uv run benchmarks/dashboard_queries.py

The cost is the CPU time of a whole drawing, with the database server's. No figure comes from a
cache. It fails if a page on a million comments costs over twice what it does on 100,000.
"""

import argparse
import gc
import logging
import os
import sys
import tempfile
import time
from contextlib import ExitStack

import psutil
import streamlit as st

from benchmarks.large_stores import SPREADS, first_block, grow
from tests.dashboard.visiting import Tab, forget_store
from tests.services.postgres import Postgres, find_programs

SIZES, RUNS, MOST_GROWTH = (100_000, 1_000_000), 3, 2
ADDRESSES = (
    *("overview", "health", "alerts", "alerts?show=all", "alert?branch={branch}", "backtest"),
    *("threads", "thread?thread=s0", "comment?comment=c0", "best", "search"),
    *("search?text=nowhere&with=Sarcasm", "trends", "compare", "moves", "audit"),
)


def cpu_seconds():
    """Of this process, and of the database server that it started."""
    servers = psutil.Process().children(recursive=True)
    return time.process_time() + sum(sum(server.cpu_times()[:4]) for server in servers)


def milliseconds_by_page(db, addresses=ADDRESSES):
    os.environ["REJOINDER_DB"] = db
    forget_store()
    branch = Tab("alerts").html.select_one(".rj-card")["href"].partition("=")[2]
    found = {}
    for page in addresses:
        tab = Tab(address := page.format(branch=branch))  # which loads what is loaded on first use
        if page == "audit":
            tab.set("Your name", "ann")
        gc.collect()
        runs = []
        for _ in range(RUNS):
            st.cache_data.clear()  # as a new comment would
            start = cpu_seconds()
            tab.go(address)
            runs.append(1000 * (cpu_seconds() - start))
        assert not tab.texts(".rj-banner"), address
        found[page] = sorted(runs)[RUNS // 2]
    return found


def report(title, small, large):
    """Prints the costs, and gives the worst ratio."""
    print(f"\n{title}: ms at {SIZES[0]:,} comments, at {SIZES[1]:,}, and their ratio")
    for page in small:
        figures = f"{small[page]:6.0f}{large[page]:6.0f}{large[page] / small[page]:6.1f}"
        print(f"  {page:34}{figures}", flush=True)
    return max(large[page] / small[page] for page in small)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("spreads", nargs="*", default=SPREADS, help=", ".join(SPREADS))
    parser.add_argument("--postgresql", action="store_true", help="in place of SQLite")
    asked = parser.parse_args()
    logging.disable(logging.WARNING)  # Streamlit warns that it has no server
    ratios = []
    for spread in asked.spreads:
        with ExitStack() as stack:
            if asked.postgresql:
                db = stack.enter_context(Postgres(find_programs())).new_database()
            else:
                db = f"{stack.enter_context(tempfile.TemporaryDirectory())}/run.db"
            first_block(db)
            costs = []
            for size in SIZES:
                grow(db, size, spread)
                costs.append(milliseconds_by_page(db))
            ratios.append(report(spread, *costs))
    sys.exit(max(ratios) > MOST_GROWTH)
