"""Charts. A click on a mark leads to the comments behind it."""

from altair.utils.schemapi import disable_debug_mode

# Otherwise each part is checked against Vega-Lite's schema as it is made, and again with the whole.
disable_debug_mode()
