"""Figures. Each is a small function of a table or a graph that takes `ax` and returns it."""

from torhid.lazy import on_first_use

_HOMES = {
    "COLOURS": ".style",
    "INK": ".style",
    "MUTED": ".style",
    "plot_audit": ".audit",
    "plot_cloud": ".sentiment",
    "plot_comparison": ".description",
    "plot_drivers": ".description",
    "plot_series": ".description",
    "plot_subtopics": ".description",
    "plot_to_collect": ".description",
    "plot_trends": ".description",
    "plot_network": ".network",
    "plot_timeline": ".timeline",
    "posts_over_time": ".timeline",
    "save_figure": ".style",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
