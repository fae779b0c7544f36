"""The browser's address bar. `assets/history.js` is the other end of its hidden parameters."""

import streamlit as st

from rejoinder_dashboard.address import Parameters, listed

_VISIT, _STEP, _NAME = "_visit", "_step", "_name"


def request() -> list[str]:
    """Names the browser's last request for a page."""
    return st.query_params.get_all(_VISIT)


def is_new_request() -> bool:
    """Says whether the page that the browser last asked for has yet to be drawn to its end."""
    return bool(st.session_state.get("answered") != request())


def typed_name() -> str | None:
    """Gives the name that came with a new request, if one was typed since the page loaded."""
    return st.query_params.get(_NAME) if is_new_request() else None


class AddressBar:
    def __init__(self) -> None:
        self.parameters = {name: st.query_params.get_all(name) for name in st.query_params}
        self._visit = self.parameters.pop(_VISIT, [])
        self._is_stepping = bool(self.parameters.pop(_STEP, None))
        self.parameters.pop(_NAME, None)

    def step_to(self, parameters: Parameters) -> None:
        """Writes a visitor's choice, which the Back button undoes."""
        self._write(parameters, is_step=True)

    def complete(self, parameters: Parameters) -> None:
        """Spells the same address in full, which is no step for the Back button."""
        if self._is_stepping or listed(parameters) != self.parameters:
            self._write(parameters, is_step=False)
        st.session_state["answered"] = self._visit

    def _write(self, parameters: Parameters, is_step: bool) -> None:
        self.parameters, self._is_stepping = listed(parameters), is_step
        hidden = listed({_VISIT: self._visit, _STEP: "1" * is_step})
        st.query_params.from_dict(self.parameters | hidden)
