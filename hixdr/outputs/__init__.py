"""Views of a result. Renderers decide nothing, and treat all text from a log as hostile."""
