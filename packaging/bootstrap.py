"""Prepare a checkout to run, by installing system libraries and then creating `.venv`.

Nothing is installed if the checkout is up to date. This script runs before anything is installed,
so it uses only the standard library.
"""

import argparse
import hashlib
import importlib.util
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from installer import install_into, install_with_pip

ROOT = Path(__file__).resolve().parent.parent
EXTRAS = "local,webrtc,daily,livekit,cluster,dev"
# The tests call a real Pipecat bot. Pipecat pins older libraries than Voice Lab uses, so it gets a
# separate virtual environment.
PIPECAT = "pipecat-ai[runner,webrtc,websocket]==1.15.0"

# These are the libraries for Qt, for Qt on X11, and for audio, in that order.
DEBIAN_PACKAGES = """
    libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 libxkbcommon0 fonts-dejavu-core
    libxkbcommon-x11-0 libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1
    libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1
    libportaudio2 libasound2-plugins ca-certificates
"""


def missing_debian_packages(*, for_tests: bool) -> list[str]:
    """Return the Debian packages that are needed but not installed."""
    wanted = DEBIAN_PACKAGES.split()
    # The tests speak into a virtual microphone. A desktop's PipeWire is left in place.
    if for_tests and not shutil.which("pipewire"):
        wanted += ["pulseaudio", "pulseaudio-utils"]
    # The tests also open the HTML report in Chromium. Ubuntu is skipped: its package is a snap.
    is_debian = platform.freedesktop_os_release().get("ID") == "debian"
    if for_tests and is_debian:
        wanted.append("chromium")
        # This is real hold music, which must not be heard as speech.
        wanted.append("asterisk-moh-opsound-wav")
    if not importlib.util.find_spec("ensurepip"):
        wanted.append(f"python3.{sys.version_info.minor}-venv")
    listing = subprocess.check_output(
        ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n"], text=True
    )
    # Debian 13 and Ubuntu 24.04 add "t64" to some names.
    installed = {
        line.split()[1].removesuffix("t64")
        for line in listing.splitlines()
        if line.startswith("installed ")
    }
    return [package for package in wanted if package not in installed]


def install_system_libraries(*, for_tests: bool) -> None:
    """Install missing Debian packages with apt-get, or print the command if that fails."""
    if not (shutil.which("dpkg-query") and shutil.which("apt-get")):
        return
    missing = missing_debian_packages(for_tests=for_tests)
    if not missing:
        return
    install = ["apt-get", "install", "-y", "--no-install-recommends", *missing]
    # With -n, sudo refuses rather than asks for a password.
    prefix = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if not prefix or shutil.which("sudo"):
        print("Installing system libraries:", *missing, flush=True)
        prefix += ["env", "DEBIAN_FRONTEND=noninteractive"]
        subprocess.run([*prefix, "apt-get", "update", "-qq"], check=False)
        if subprocess.run([*prefix, *install, "-qq"], check=False).returncode == 0:
            return
    print(
        "\nSome system libraries are missing and could not be installed. The window and the\n"
        "speakers need them. To install them, run:\n\n"
        f"    sudo apt-get update && sudo {shlex.join(install)}\n",
        file=sys.stderr,
    )


def install(folder: str, name: str, source: bytes, *requirements: str, compiled: bool) -> None:
    """Install requirements into a virtual environment, unless it is up to date.

    The environment is up to date if `source` has not changed since the last installation.
    """
    venv = ROOT / folder
    stamp = venv / "installed-from"
    wanted = hashlib.sha256(source).hexdigest()
    if stamp.exists() and stamp.read_text(encoding="ascii") == wanted:
        return
    print(f"Installing {name} into {folder}", flush=True)
    subprocess.run([sys.executable, "-m", "venv", str(venv)], check=True)
    install_into(venv, *requirements, compiled=compiled)
    stamp.write_text(wanted, encoding="ascii")


def install_for_bundle(extras: str) -> None:
    """Install Voice Lab into a new `.venv-bundle`, from which the desktop bundle is built.

    The environment is always recreated, because the bundle includes whatever is installed there.
    The installation is not editable, so that it matches a user's installation.
    """
    venv = ROOT / ".venv-bundle"
    subprocess.run([sys.executable, "-m", "venv", "--clear", str(venv)], check=True)
    # pip is used because uv, given several indexes, may pick a wheel that lacks its native library.
    install_with_pip(venv, "--no-compile", f"{ROOT}[{','.join(filter(None, ['bundle', extras]))}]")


def main() -> None:
    """Install what the command line asks for: the app, the tests' tools or the bundle's tools."""
    if sys.version_info < (3, 11):  # noqa: UP036  An older Python may run this script.
        sys.exit(
            "Voice Lab needs Python 3.11 or later. Choose one with: make run PYTHON=python3.11"
        )
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--for-tests", action="store_true", help="Also install what tests need.")
    parser.add_argument(
        "--for-bundle", metavar="EXTRAS", help="Create .venv-bundle with these extras instead."
    )
    options = parser.parse_args()
    install_system_libraries(for_tests=options.for_tests)
    try:
        if options.for_bundle is not None:
            install_for_bundle(options.for_bundle)
            return
        # An editable install records where the checkout is, so a moved one is installed again.
        project = bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()
        # Compiling now saves the first call from waiting. Tests compile only what they import.
        compiled = not options.for_tests
        install(".venv", "Voice Lab", project, "-e", f"{ROOT}[{EXTRAS}]", compiled=compiled)
        if options.for_tests:
            bot = bytes(ROOT) + PIPECAT.encode()
            install(".venv-bots", "Pipecat", bot, PIPECAT, compiled=False)
    except subprocess.CalledProcessError:
        sys.exit("Set-up failed; the cause is above. Fix it and run the same command again.")


if __name__ == "__main__":
    main()
