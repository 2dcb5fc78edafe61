name: Prepare
description: Installs what tools/dev.py cannot install by itself

inputs:
  python:
    description: The version of Python
    required: true

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python }}
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - if: runner.os == 'Linux'
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -y -qq --no-install-recommends build-essential clang \
          g++-mingw-w64-x86-64-win32 gcc-mingw-w64-x86-64-win32 spirv-cross wine wine64
