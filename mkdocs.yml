site_name: gigl-like
# `make docs` copies the manual here in the checkout's layout, so that one link works in both.
docs_dir: build/manual
site_dir: build/site
# Pages keep their folders, so a link to a folder of configs needs no rewriting.
use_directory_urls: false
strict: true
validation: {omitted_files: warn, absolute_links: warn, anchors: warn}
# This theme ships its fonts and scripts, but for highlight.js, which it would load from a CDN.
theme: {name: readthedocs, highlightjs: false}
# Without this, a wide table scrolls sideways.
extra_css: [docs/site.css]
not_in_nav: task_specs/README.md
nav:
  - Start:
      - Overview: README.md
      - docs/quick-start.md
  - Guides:
      - docs/databases.md
      - docs/fraud.md
      - docs/risk.md
      - docs/recommendations.md
      - docs/edges.md
      - docs/knowledge-graphs.md
      - docs/several-tasks.md
      - docs/text.md
      - docs/graphs.md
      - docs/pretraining.md
      - docs/task-specs.md
      - docs/deployment.md
      - docs/live.md
      - docs/scale.md
      - docs/gpu.md
      - docs/gigl.md
  - Reference:
      - docs/tables.md
      - docs/config.md
      - docs/estimators.md
      - docs/defaults.md
      - docs/training.md
      - docs/decisions.md
      - docs/python.md
      - docs/report.md
      - docs/scores.md
      - docs/performance.md
      - CHANGELOG.md
  - Internals:
      - docs/architecture.md
      - docs/development.md
