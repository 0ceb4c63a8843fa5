name: Test and publish

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.15"]  # the oldest supported, which Binder runs, and the newest
    env:
      UV_PYTHON: ${{ matrix.python }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Lint, build the book, test, and check the package and Binder
        run: .ci/run
      - name: Set the PDF edition, and add it to the site
        if: matrix.python == '3.11'
        run: |
          sudo apt-get update -qq
          xargs -a book/_ext/book_pdf/apt.txt sudo apt-get install -qq -y --no-install-recommends
          make -o book pdf
      - uses: actions/upload-pages-artifact@v5
        if: matrix.python == '3.11'
        with:
          path: _build/html

  # Needs Settings > Pages > Source set to "GitHub Actions".
  publish:
    if: github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
