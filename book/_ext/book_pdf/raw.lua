-- Pass on the LaTeX that _html.tex() put into the page.
function Span(span)
  local latex = span.attributes.latex
  return latex and pandoc.RawInline("latex", latex) or span.content
end
