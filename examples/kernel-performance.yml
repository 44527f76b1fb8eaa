# Profiles a pull request on a self-hosted GPU runner, and compares it with its base.
# Copy it to .github/workflows/, set the values under `env`, and set up the runner as kernelscope's docs/ci.md says.
name: Kernel performance

on: pull_request

permissions:
  contents: read

concurrency:
  group: kernel-performance-${{ github.event.pull_request.number }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  # Whatever pip can install kernelscope from: a git+https URL, pinned to a commit, or a path on the runner.
  KERNELSCOPE_SOURCE: ${{ vars.KERNELSCOPE_SOURCE }}
  BUILD: make
  # The program to profile, and its arguments. Leave it empty to profile each changed .cu file instead.
  BENCHMARK: ./build/benchmark
  # Further options for `kernelscope record`. Use --clock-control none where clocks cannot be locked.
  RECORD_OPTIONS: --clock-control base
  THRESHOLD: 5%

jobs:
  profile:
    # A fork's code would run on your machine.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: [self-hosted, linux, "${{ vars.GPU_RUNNER_LABEL || 'gpu' }}"]
    timeout-minutes: 60
    outputs:
      reported: ${{ steps.publish.outputs.reported }}
    steps:
      # This is the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false

      - name: Install kernelscope
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --quiet "${KERNELSCOPE_SOURCE:?set this variable in the repository settings}"
          echo "$RUNNER_TEMP/venv/bin" >>"$GITHUB_PATH"

      - name: Build the base
        id: base
        run: |
          mkdir -p "$RUNNER_TEMP/results"
          read -ra benchmark <<<"$BENCHMARK"
          if [ -z "$BENCHMARK" ]; then
            exit 0
          fi
          git worktree add --force --detach "$RUNNER_TEMP/base" HEAD^1
          cd "$RUNNER_TEMP/base"
          if bash -ec "$BUILD" && command -v "${benchmark[0]}"; then
            echo "found=true" >>"$GITHUB_OUTPUT"
          else
            echo "::warning::The base does not build the benchmark, so there is nothing to compare with."
            printf 'The base does not build the benchmark, so **nothing was compared**.\n\n' >"$RUNNER_TEMP/results/comment.md"
          fi

      - name: Build the pull request
        if: steps.base.outputs.found == 'true'
        run: bash -ec "$BUILD"

      # Both sides are recorded now, on one GPU and with one driver.
      - name: Record both
        if: steps.base.outputs.found == 'true'
        run: |
          read -ra benchmark <<<"$BENCHMARK"
          read -ra options <<<"$RECORD_OPTIONS"
          record() {
            kernelscope record --out "$RUNNER_TEMP" --case "$1" --set compare "${options[@]}" -- "${benchmark[@]}"
          }
          (cd "$RUNNER_TEMP/base" && record base)
          record pull-request

      - name: Compare
        id: compare
        if: steps.base.outputs.found == 'true'
        run: |
          cd "$RUNNER_TEMP/profiles"
          status=0
          kernelscope compare base pull-request --fail-on-regression "$THRESHOLD" --format markdown \
            >../results/comment.md || status=$?
          # 1 is a regression, which fails the job only after the results are out.
          if [ "$status" -eq 1 ] && [ -s ../results/comment.md ]; then
            echo "regressed=true" >>"$GITHUB_OUTPUT"
          elif [ "$status" -ne 0 ]; then
            exit "$status"
          fi
          kernelscope snapshot base pull-request --output ../results/comparison.html

      - name: Profile each changed .cu file
        if: steps.base.outputs.found != 'true'
        run: |
          read -ra options <<<"$RECORD_OPTIONS"
          results=$RUNNER_TEMP/results
          # Names and messages go into indented code blocks, where Markdown means nothing.
          as_code() { tr -d '\r' | sed 's/^/    /' && echo; }
          git diff -z --name-only --diff-filter=d HEAD^1 HEAD -- '*.cu' >"$RUNNER_TEMP/changed"
          mapfile -d '' files <"$RUNNER_TEMP/changed"
          number=0
          for file in "${files[@]}"; do
            name=file-$((++number))
            printf '### Changed file %d\n\n' "$number"
            as_code <<<"$file"
            if kernelscope record --out "$RUNNER_TEMP" --case "$name" --set full --per-kernel 1 "${options[@]}" \
              --quiet -- "./$file" >&2 2>"$RUNNER_TEMP/error"; then
              kernelscope opportunities "$RUNNER_TEMP/profiles/$name" | as_code
              kernelscope snapshot "$RUNNER_TEMP/profiles/$name" --output "$results/$name.html" >&2
            elif grep -q '^Error: nvcc could not build' "$RUNNER_TEMP/error"; then
              printf 'Not profiled: it does not build as a program of its own.\n\n'
              cat "$RUNNER_TEMP/error" >&2
            else
              cat "$RUNNER_TEMP/error" >&2
              exit 1
            fi
          done >>"$results/comment.md"

      - name: Write the job's summary
        id: publish
        run: |
          if [ -s "$RUNNER_TEMP/results/comment.md" ]; then
            cat "$RUNNER_TEMP/results/comment.md" >>"$GITHUB_STEP_SUMMARY"
            echo "reported=true" >>"$GITHUB_OUTPUT"
          fi

      # The reports themselves stay behind: they hold the runner's host name and environment.
      - uses: actions/upload-artifact@v4
        if: steps.publish.outputs.reported == 'true'
        with:
          name: kernel-performance
          path: ${{ runner.temp }}/results
          overwrite: true

      - name: Fail on a regression
        if: steps.compare.outputs.regressed == 'true'
        run: |
          echo "::error::Kernel time rose by more than $THRESHOLD. The job's summary says where and why."
          exit 1

  # A job of its own, so that the token that can write never reaches the machine that runs the pull request's code.
  comment:
    needs: profile
    if: ${{ !cancelled() && needs.profile.outputs.reported == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: kernel-performance

      - name: Comment on the pull request
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          marker='<!-- kernel-performance -->'
          run=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID
          {
            printf '%s\n[Full results and snapshots](%s)\n\n' "$marker" "$run"
            # GitHub takes 65,536 characters, so keep the whole lines that fit.
            awk '(size += length + 1) > 60000 { exit } { print }' comment.md
          } >body.md
          issues=repos/$GITHUB_REPOSITORY/issues
          ours=".[] | select(.user.login == \"github-actions[bot]\" and (.body | startswith(\"$marker\"))) | .id"
          earlier=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq "$ours" | tail -n 1)
          if [ -n "$earlier" ]; then
            gh api --silent --method PATCH "$issues/comments/$earlier" --field body=@body.md
          else
            gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field body=@body.md
          fi
