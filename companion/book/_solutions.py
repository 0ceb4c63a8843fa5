"""Keep the answer to an exercise out of sight until the reader opens its solution."""

# JupyterLab unfolds a cell's output whenever the cell runs, whatever the notebook's metadata says.
# It draws folded code as a placeholder, which this rule looks for.
_RULE = (
    '<style class="solution-output">'
    ".jp-Cell:has(.jp-InputPlaceholder):has(.solution-output) .jp-Cell-outputWrapper,"
    ".jp-OutputArea-child:has(.solution-output) {display: none}"
    "</style>"
)


def fold_output() -> None:
    """Show the output of this cell in JupyterLab only while its code is unfolded."""
    from IPython.display import display_html  # comes with the `book` extra

    display_html(_RULE, raw=True)
