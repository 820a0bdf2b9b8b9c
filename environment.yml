# PyMOL and MELO from binaries, with no compiler. In the project's folder:
#   conda env create -f environment.yml
name: melo
channels:
  - conda-forge
  - nodefaults
dependencies:
  # conda-forge has no tmtools for Arm, so pip brings it, and its wheels end at Python 3.12.
  - python=3.12
  - pymol-open-source=3.1
  - pyqt=5
  - biopython>=1.80
  - freesasa>=2.2.1
  - gemmi>=0.7.5
  - jinja2>=3.1
  - matplotlib-base>=3.7
  - numpy>=1.26
  - pillow>=9.4
  - qtpy>=2.3.1
  - scipy>=1.11.3
  - tqdm>=4.60
  - pip
  - pip:
      - .
