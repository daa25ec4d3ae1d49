# Lints and type-checks the table's JavaScript, and provides the browser that tests/web drives.
install_from_debian() {
    local as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

command -v chromium >/dev/null || install_from_debian chromium fonts-liberation
# The tests skip without a browser, so one that is missing or broken must fail here.
chromium --version
command -v npm >/dev/null || install_from_debian npm
npm install --no-audit --no-fund --loglevel=error
npm run --silent check
