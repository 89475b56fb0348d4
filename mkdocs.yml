site_name: nocross
site_dir: dist/docs
strict: true
exclude_docs: |
  hooks/
  __pycache__/
  write_reference.py
not_in_nav: /repository/
watch: [README.md]
hooks:
  - docs/hooks/repository.py

nav:
  - Start:
      - Overview: index.md
      - rules.md
      - environment.md
      - original-scripts.md
  - Tasks:
      - training.md
      - experiments.md
      - ideas.md
      - integrations.md
      - alphazero.md
      - datasets.md
      - agents.md
      - ratings.md
      - engines.md
      - web.md
      - validator.md
      - study.md
      - solver.md
  - Reference:
      - api.md
      - settings.md
      - observations.md
      - records.md
      - results.md
      - glossary.md
      - architecture.md
      - CHANGELOG.md
      - CONTRIBUTING.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # the default fonts come from another host
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }
extra_css: [site.css]

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # as GitHub's

plugins:
  - search:
      separator: '[\s\-.,:=()"`]+' # so that `match` finds `nocross.match(`
