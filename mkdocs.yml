site_name: numbadist
site_description: Probability distributions for NumPy, with accurate tails and analytic gradients
use_directory_urls: false  # so that the site also opens from a folder
hooks: [scripts/manual/hooks.py]
watch: [README.md, CHANGELOG.md]
exclude_docs: __pycache__/
extra_css: [manual.css]

theme:
  name: material
  font: false  # web fonts would come from the network
  palette: {primary: blue grey, accent: indigo}
  features: [navigation.tabs, navigation.sections, content.code.copy]

markdown_extensions:
  - tables
  - pymdownx.highlight: {pygments_lang_class: true}  # manual.css styles printed output by its class
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# The hooks add the README, the changelog, the examples and the reference.
nav:
  - Guide:
      - Overview: index.md
      - Start here:
          - simulating.md
          - fitting.md
          - defining.md
          - numba.md
          - gpu.md
      - Distributions:
          - families.md
          - multivariate.md
          - wrappers.md
          - transforms.md
      - Topics:
          - errors.md
          - moments.md
          - gradients.md
          - plots.md
          - shapes.md
          - random.md
          - dask.md
          - platforms.md
      - Other libraries:
          - scipy.md
          - migrating.md
          - bridges.md
      - Examples: []
  - Reference:
      - compiled-code.md
  - Measurements:
      - accuracy.md
      - reliability.md
      - performance.md
      - performance-by-family.md
      - gpu-checks.md
  - Project:
      - architecture.md
      - contributing.md
      - changelog.md
