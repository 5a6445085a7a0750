# The same environment as `make test` sets up. The libraries are declared in pyproject.toml.
name: torhid
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
