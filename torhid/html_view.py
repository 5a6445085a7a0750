"""The HTML with which an object shows itself in a notebook."""

import html
from collections.abc import Iterable


def paragraphs(lines: Iterable[str]) -> str:
    """Write each line of plain text as a paragraph."""
    return "".join(f"<p>{html.escape(line)}</p>" for line in lines)


def view(*parts: str, headline: str = "") -> str:
    """Put pieces of HTML under a `headline` of plain text, where MathJax leaves posts' dollar signs alone."""
    heading = headline and f"<p><b>{html.escape(headline)}</b></p>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{"".join(parts)}</div>'
