site_name: paribus
site_description: See what a fitted model does with each input.
strict: true
use_directory_urls: false  # so that the site opens from disk
exclude_docs: scripts/
hooks: [docs/scripts/hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
extra_css: [site.css]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            group_by_category: false
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_toc_entry: false
            show_source: false
            docstring_section_style: list
            heading_level: 2

markdown_extensions:
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 2
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Home: index.md
  - gallery.md
  - From a model:
      - guide.md
      - reading-curves.md
      - questions.md
      - example-pricing.md
      - example-validation.md
      - large-tables.md
      - from-scikit-learn.md
  - From a table:
      - findings.md
      - report.md
      - quick-start-ko.md
  - Look up:
      - reference.md
      - api.md
      - command-line.md
      - files.md
      - plots.md
      - verdicts.md
      - proofs.md
  - How it works:
      - method.md
      - engines.md
      - trees.md
      - performance.md
  - The project:
      - CHANGELOG.md
      - CONTRIBUTING.md
      - architecture.md
