"""What a page is given: the store, its scope and the rest of its address."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from rejoinder.domain.model_card import ModelCard
from rejoinder.errors import RejoinderError
from rejoinder.settings import load_settings
from rejoinder.store.browsing import Browser
from rejoinder.store.comments import Comments
from rejoinder.store.feedback import Feedback
from rejoinder.store.reader import Reader
from rejoinder_dashboard.address import Address, Parameters, url
from rejoinder_dashboard.address_bar import request
from rejoinder_dashboard.components import markup
from rejoinder_dashboard.scope import Extent, Scope, read_scope

QUERY_SECONDS = 30


@st.cache_resource(max_entries=1, show_spinner=False)
def reader() -> Reader:
    return Reader(load_settings().db, QUERY_SECONDS)


@dataclass(slots=True)
class Visit:
    path: str
    extent: Extent
    address: Address
    scope: Scope  # written back to the address once the page is drawn
    reader: Reader
    versions: list[str]  # the active one first
    totals: pd.DataFrame  # `Reader.totals`, by community
    card: ModelCard

    @classmethod
    def of(cls, path: str, extent: Extent, address: Address) -> "Visit":
        """Resolves an address. While nothing is tagged, `totals` is empty and so is the scope."""
        store = reader()
        versions = list(store.model_versions()["version"]) or [""]
        model = address.one_of("model", versions) if extent >= Extent.MODEL else versions[0]
        totals = store.totals(model).set_index("subreddit")
        extent = Extent.NOW if totals.empty else extent
        scope = read_scope(address, extent, model, totals, store.browser(model))
        return cls(path, extent, address, scope, store, versions, totals, store.card(model))

    @property
    def comments(self) -> Comments:
        return self.reader.comments(self.scope.model)

    @property
    def browser(self) -> Browser:
        return self.reader.browser(self.scope.model)

    @property
    def is_active_model(self) -> bool:
        return self.scope.model == self.versions[0]

    @property
    def parameters(self) -> Parameters:
        """The address in full: the page's own parameters that were read so far, and the scope."""
        return {**self.address.used, **self.scope.parameters(self.extent)}

    def here(self, **changes: str | None) -> str:
        """Gives its address with these changes, at the start of its list."""
        return url(self.path, {**self.address.given, **self.parameters, "page": None, **changes})

    def titles(self, thread_ids: Iterable[str]) -> dict[str, str]:
        unknown = {thread_id: f"Thread {thread_id}" for thread_id in thread_ids}
        return unknown | self.reader.titles(list(unknown))


def save(form: str, write: Callable[[Feedback], object]) -> bool:
    """Writes for a button's callback, and says whether it did. `show_failure` tells why not."""
    try:
        with closing(Feedback(load_settings().db)) as feedback:
            write(feedback)
    except RejoinderError as error:
        refuse(form, str(error))
        return False
    st.session_state.pop("failure", None)
    return True


def refuse(form: str, cause: str) -> None:
    st.session_state["failure"] = (form, request()), cause


def show_failure(form: str) -> None:
    failed, cause = st.session_state.get("failure", (None, ""))
    with st.container():
        if failed == (form, request()):
            st.html(markup.banner(cause))
