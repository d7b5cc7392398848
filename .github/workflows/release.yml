name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:
    inputs:
      cuda:
        description: Also build the CUDA editions
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu at hand, since the app needs the C library that it was built on.
        os: [ubuntu-22.04, windows-latest, macos-latest]
        edition: ${{ fromJSON(inputs.cuda && '["cpu", "cuda"]' || '["cpu"]') }}
        exclude:
          - os: macos-latest
            edition: cuda
    runs-on: ${{ matrix.os }}
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version

      - name: Prepare Linux
        if: runner.os == 'Linux'
        run: |
          sudo rm -rf /usr/local/lib/android /usr/share/dotnet  # room for the CUDA edition
          sudo apt-get update
          sudo apt-get install -y xvfb strace
          sudo python3 -c "import sys; sys.path[0] = 'packaging'; import bootstrap; bootstrap.ensure_qt_libraries()"
      - name: Prepare Windows
        if: runner.os == 'Windows'
        run: choco install innosetup --no-progress

      - name: Build
        run: python packaging/build.py ${{ matrix.edition == 'cuda' && '--cuda' || '' }}

      - name: Install and try, on Linux
        if: runner.os == 'Linux'
        run: |
          rm -rf build
          sudo apt-get install -y ./dist/*.deb
          sudo "$(command -v python)" packaging/smoke.py /usr/bin
          sudo apt-get remove -y gridlens
          mkdir "/tmp/Clé USB"
          tar -xf dist/*.tar.xz -C "/tmp/Clé USB"
          sudo "$(command -v python)" packaging/smoke.py "/tmp/Clé USB/gridlens"
      - name: Install and try, on Windows
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $folder = Join-Path $env:RUNNER_TEMP "Clé USB"
          $setup = (Get-Item dist\*.exe).FullName
          Start-Process $setup -ArgumentList "/VERYSILENT /SUPPRESSMSGBOXES /DIR=`"$folder`"" -Wait
          python packaging/smoke.py $folder
      - name: Install and try, on macOS
        if: runner.os == 'macOS'
        run: |
          hdiutil attach -nobrowse -mountpoint "$RUNNER_TEMP/volume" dist/*.dmg
          ditto "$RUNNER_TEMP/volume/Gridlens.app" "$RUNNER_TEMP/Clé USB/Gridlens.app"
          python packaging/smoke.py "$RUNNER_TEMP/Clé USB/Gridlens.app/Contents/MacOS"

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.edition }}-${{ runner.os }}
          path: dist/*
          compression-level: 0

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: cpu-*
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum gridlens-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --title "Gridlens $GITHUB_REF_NAME" --notes "See CHANGELOG.md." gridlens-* SHA256SUMS
