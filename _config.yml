title: Finding the theme of a noisy call
author: the cvector-replication contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", _build, runs, "**.ipynb_checkpoints"]

# The chapters are stored with their outputs. `cvector book` runs them again.
execute:
  execute_notebooks: "off"

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
  config:
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: code
    napoleon_use_ivar: true
    strip_signature_backslash: true  # keeps the underscore that ends a fitted attribute
    smartquotes_action: qe  # keeps the two hyphens of an option
    toc_object_entries_show_parents: hide
    myst_heading_anchors: 2
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_theme_options:
      navbar_persistent: []
      use_download_button: true
