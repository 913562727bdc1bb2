name: compound-drift
channels:
  - conda-forge
dependencies:
  # Unpinned, the solver picks a gensim that fails on import; graph-tool has no build that fits Python 3.11 or 3.14.
  - python=3.12
  - gensim>=4.4
  - graph-tool-base>=2.97,<3
  - pytorch-cpu>=2.6
  - libblas=*=*openblas  # about 1.3 times as fast as MKL on AMD cores
  - transformers
  - spacy>=3.8
  - numba>=0.60
  - numpy>=1.26.1
  - scipy>=1.13
  - pandas>=2.2
  - pyarrow>=15
  - scikit-learn>=1.5
  - matplotlib-base>=3.9
  - seaborn-base>=0.13
  - pip
