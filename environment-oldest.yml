# The oldest releases that nigari supports and conda-forge can install, for tests alone.
# `make tools` installs them into .tools/oldest.
channels:
  - conda-forge
dependencies:
  - opentofu=1.9.1
  - terraform=1.5.7
