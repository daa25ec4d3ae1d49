# Lints the release workflow.
if ! command -v actionlint >/dev/null; then
    tools=$(mktemp -d)
    trap 'rm -rf "$tools"' EXIT
    micromamba create --yes --quiet --prefix "$tools/env" --channel conda-forge actionlint
    PATH=$tools/env/bin:$PATH
fi
actionlint .github/workflows/*.yml
