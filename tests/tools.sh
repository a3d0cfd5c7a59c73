# Sourced from the top of the checkout. Provides the WebAssembly target and the Python tools.
target="${CARGO_TARGET_DIR:-$PWD/target}"
venv="$target/venv"
wasm=wasm32-unknown-unknown

if [ -z "${PLAYCREW_GUEST_RUSTC:-}" ] && [ ! -d "$(rustc --print target-libdir --target $wasm)" ] && ! rustup target add $wasm; then
    echo "rustup cannot add $wasm, so guests are built with a second toolchain from conda-forge" >&2
    export PLAYCREW_GUEST_RUSTC="$target/guest-rust/bin/rustc"
    export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
    [ -x "$PLAYCREW_GUEST_RUSTC" ] ||
        micromamba create -y -p "$target/guest-rust" -c conda-forge rust=1.96.0 rust-std-$wasm=1.96.0
fi

if ! cmp -s tests/python/requirements.txt "$venv/requirements.txt"; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet -r tests/python/requirements.txt
    cp tests/python/requirements.txt "$venv/"
fi

# tests/run installs the compiler of bots in JavaScript here. That of Python is in the venv.
compilers="$target/compilers"
export PATH="$PATH:$venv/bin:$compilers/node_modules/.bin"
