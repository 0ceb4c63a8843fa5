title: Correlated Predictors
author: the Correlated Predictors contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "benchmarks", "companion", "tests"]

execute:
  execute_notebooks: force
  raise_on_error: true
  show_tb: true
  stderr_output: error  # a cell that prints a warning fails the build
  timeout: 300

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

# Left empty on purpose: book_site.repository fills it in, and the branch, from git.
repository:
  url: ""

launch_buttons:
  binderhub_url: https://mybinder.org
  notebook_interface: jupyterlab

html:
  favicon: book/_static/icon.svg
  extra_footer: <p>The text is licensed under CC BY 4.0, and the code under the MIT licence.</p>

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx.ext.viewcode
    - sphinx-mathjax-offline
    - sphinx_exercise
    - sphinx_proof
  local_extensions:
    book_site: book/_ext
  recursive_update: true
  config:
    language: en
    nitpicky: true
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [[book.js, {defer: defer}]]
    templates_path: [book/_templates]
    copybutton_prompt_text: '>>> |\.\.\. '  # copy an example's code, and not its prompts or output
    copybutton_prompt_is_regexp: true
    html_context: {default_mode: auto}
    html_scaled_image_link: false  # book.js enlarges a figure
    html_show_copyright: false
    html_theme_options:
      navbar_persistent: []  # otherwise the menu button is dead and there are two search boxes
    autodoc_member_order: bysource
    autodoc_typehints: none
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_param: false
    napoleon_use_rtype: false
    myst_heading_anchors: 3
    nb_merge_streams: true  # or a pause between two writes can leave a box with one newline
    # Interactive figures also carry a form for JupyterLab, which the site has no use for.
    suppress_warnings: [mystnb.unknown_mime_type]
    proof_minimal_theme: true
    # Results share one counter, so that their numbers rise through a chapter.
    prf_realtyp_to_countertyp: {corollary: theorem, lemma: theorem, proposition: theorem}
