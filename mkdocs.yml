# For `make docs`, which builds it with Zensical.
site_name: Tickboard
site_description: Deterministic game simulation for Python, at native speed

theme:
  font: false # no requests to other sites
  features: [content.code.copy, navigation.sections, navigation.tabs, search.highlight, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - tables
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [griffe_inherited_docstrings]
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: true
            show_labels: false
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true
            signature_crossrefs: true

nav:
  - Start:
      - index.md
      - guides/install.md
      - start/researcher.md
      - start/game-developer.md
      - start/designer.md
      - benchmarks.md
  - Guides:
      - Any game: [guides/core.md, guides/own-game.md, guides/own-game-compiled.md]
      - Research:
          - guides/lab.md
          - guides/lab-environments.md
          - guides/lab-search.md
          - guides/lab-equilibria.md
          - guides/lab-tournaments.md
      - Playing with others:
          - guides/net.md
          - guides/net-own-game.md
          - guides/web.md
          - guides/web-own-game.md
      - Worlds:
          - guides/world-tutorial.md
          - guides/world.md
          - guides/world-entities.md
          - guides/world-shipping.md
      - Beach: [guides/beach.md]
      - Othello: [guides/othello.md, guides/othello-engine.md, guides/othello-book.md]
      - Sokoban: [guides/sokoban.md, guides/sokoban-solver.md]
      - Cards: [guides/cards-design.md, guides/cards.md]
  - Reference:
      - reference/commands.md
      - reference/formats.md
      - reference/kernels.md
      - reference/net-sessions.md
      - reference/web-server.md
      - reference/world-types.md
      - reference/world-rules.md
      - reference/beach-game.md
      - reference/beach-files.md
      - reference/othello-files.md
      - reference/sokoban-files.md
      - reference/cards-language.md
      - reference/cards-rules.md
      - reference/cards-scenarios.md
      - reference/cards-game.md
  - Python API:
      - reference/api/index.md
      - reference/api/tickboard.md
      - reference/api/lab.md
      - reference/api/net.md
      - reference/api/testing.md
      - reference/api/world.md
      - reference/api/world-demos.md
      - reference/api/beach.md
      - reference/api/othello.md
      - reference/api/sokoban.md
      - reference/api/cards.md
      - reference/api/cards-events.md
  - Internals:
      - internals/architecture.md
      - internals/machine-code.md
      - internals/net-protocol.md
      - internals/web-table.md
      - internals/othello-engine.md
      - internals/sokoban-solver.md
      - internals/cards-engine.md
