"""Drawing leaves matplotlib's log as the caller had it."""

import logging

from assay.plots.theme import warm_up


def test_a_callers_own_font_messages_still_show(caplog):
    warm_up()
    logging.getLogger("matplotlib.font_manager").warning("Failed to find font weight bold")
    assert caplog.messages[-1:] == ["Failed to find font weight bold"]
