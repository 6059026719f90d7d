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
  - pymdownx.highlight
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
      - quickstart.md
      - Distributions:
          - families.md
          - shapes.md
          - moments.md
          - errors.md
          - random.md
          - multivariate.md
          - wrappers.md
          - transforms.md
          - plots.md
          - defining.md
      - Inference:
          - gradients.md
          - fitting.md
          - divergences.md
      - Where it runs:
          - Inside Numba: numba.md
          - gpu.md
          - dask.md
      - Other libraries:
          - migrating.md
          - scipy.md
      - Examples: []
  - Reference: []
  - Measurements:
      - accuracy.md
      - reliability.md
      - performance.md
      - performance-by-family.md
  - Project:
      - architecture.md
      - contributing.md
      - changelog.md
