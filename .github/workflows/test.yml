name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.15"]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # .ci/run installs Debian's packages, and Ubuntu has its browsers only as snaps.
    container:
      image: python:${{ matrix.python }}-bookworm
      # Some tests kill a run and wait for its workers to end, so something must reap them.
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v6
      - name: Install the browsers and PostgreSQL, then run make lint and make test
        run: .ci/run

  smoke:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build the wheel and install it
        run: |
          python -m pip wheel --no-deps --wheel-dir dist .
          python -m pip install dist/*.whl
      - name: Analyze the demo's logs, outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          cachelens analyze --demo --json > report.json
          python -c "import json; assert json.load(open('report.json'))['totals']['cost_usd'] > 0"
          cachelens analyze --demo --html report.html
          # Where the renderer fails, the page still comes, but without its charts.
          grep -q '<svg [^>]*class="marks"' report.html
