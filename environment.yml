# conda env create -f environment.yml, from this folder.
# pip adds what conda-forge lacks: pycld2, and PyStemmer 3, whose stems the models need.
name: truthsift
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - backports.zstd>=1
  - bokeh>=3.6,<4
  - cloudpickle>=3
  - cryptography>=42
  - dask-core>=2026.8
  - dask-jobqueue>=0.9,<0.10
  - distributed>=2026.8
  - fastexcel>=0.12
  - filelock>=3.15
  - fsspec>=2025.3
  - ftfy>=6.2
  - jinja2>=3.1
  - lazy-loader>=0.4
  - markupsafe>=2.1
  - msgspec>=0.19
  - networkx>=3.4
  - nltk>=3.10
  - numba>=0.62
  - numpy>=2.1
  - onnxruntime>=1.22
  - pandas>=2.2
  - platformdirs>=4
  - polars>=1.44
  - pyarrow>=25
  - rich>=13.8
  - scikit-learn>=1.7
  - scipy>=1.14
  - sentencepiece>=0.2
  - sparse>=0.17
  - threadpoolctl>=3.2
  - tomli-w>=1
  - tornado>=6.2
  - typer>=0.20
  - vadersentiment>=3.3.2
  - xarray>=2026.1
  - pip
  - pip:
      - --editable .
