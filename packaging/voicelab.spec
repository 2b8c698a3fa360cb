# PyInstaller's recipe for the desktop bundle; `make bundle` runs it.
# Only the Linux bundle has been built. The parts for macOS and Windows have never been run.

import os
import shutil
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, copy_metadata

HERE = Path(SPECPATH)
ROOT = HERE.parent
ICON = ROOT / "resources/icons/voicelab.svg"

# These packages are bundled whole, because they import modules by name or read their data files.
# For voicelab_gui, this covers the modules that run as child processes, such as
# runner.ipc.child_main.
WHOLE_PACKAGES = [
    *("voicelab_gui", "litellm", "tiktoken_ext", "huggingface_hub", "ruamel.yaml", "livekit"),
    *("faster_whisper", "ctranslate2", "piper", "xllamacpp", "daily", "text_to_num"),
]
EXCLUDED_MODULES = [
    *("tkinter", "_tkinter", "turtle", "turtledemo", "idlelib", "test", "ensurepip", "lib2to3"),
    *("antigravity", "this", "pydoc_data", "PIL", "pip", "piper.train"),
    "readline",  # It is under the GPL, and Voice Lab does not need it.
]
# Modules with these prefixes are bundled only if an import statement names them. litellm's proxy
# server is half of that package, and its client imports the parts that it needs directly.
NOT_HIDDEN_IMPORTS = ("litellm.proxy.", "piper.train", "voicelab_gui._data.")
EXCLUDED_DATA = ["proxy/_experimental/out/**", "proxy/swagger/**", "**/*.pyi", "**/*.h", "**/*.cpp"]
BUILD_TOOLS = {"pip", "pillow", "altgraph", "pyinstaller-hooks-contrib"}
# Only these system libraries are bundled: those that Python needs, and small X11 helpers that
# desktops often lack. Audio, graphics, fonts and the C++ runtime must come from the user's machine.
SYSTEM_LIBRARIES = [
    *("libssl*", "libcrypto*", "libsqlite3*", "libffi*", "libbz2*", "liblzma*", "libmpdec*"),
    *("libxcb-cursor*", "libxcb-icccm*", "libxcb-image*", "libxcb-keysyms*", "libxcb-util*"),
    "libxcb-render-util*",
]


def list_modules(package):
    """Yield a package's module names, found from its files because importing them takes minutes."""
    for folder in find_spec(package).submodule_search_locations:
        for file in Path(folder).rglob("*.py"):
            parts = file.relative_to(folder).with_suffix("").parts
            name = ".".join([package, *parts]).removesuffix(".__init__")
            if not name.startswith(NOT_HIDDEN_IMPORTS):
                yield name


def render_icon():
    """Render the icon as a PNG file, which PyInstaller converts to an .ico or .icns file."""
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(str(ICON))
    picture = str(Path(workpath) / "voicelab.png")
    reader.setScaledSize(QSize(1024, 1024))
    if not reader.read().save(picture):
        raise SystemExit(f"{ICON} could not be drawn: {reader.errorString()}")
    return picture


def write_library_list(names):
    """Write a Markdown table of the libraries with their declared licences, and return its path."""
    rows = ["| Library | Version | Licence |", "|---|---|---|"]
    for about in map(metadata.metadata, sorted(names, key=str.lower)):
        classes = [each for each in about.get_all("Classifier", []) if each.startswith("License")]
        licence = (
            about.get("License-Expression")
            or ", ".join(each.rpartition(" :: ")[2] for each in classes)
            or about.get("License", "None stated").splitlines()[0]
        )
        rows.append(f"| {about['Name']} | {about['Version']} | {licence} |")
    file = Path(workpath) / "libraries.md"
    file.write_text("\n".join([*rows, ""]), encoding="utf-8")
    return file


data = Path(find_spec("voicelab_gui").origin).with_name("_data")
if not data.is_dir():
    raise SystemExit("This would bundle the checkout, not the installed package. Use make bundle.")
packages = [name for name in WHOLE_PACKAGES if find_spec(name)]
# A user's Python agent may import any part of the standard library.
standard = [name for name in sys.stdlib_module_names - set(EXCLUDED_MODULES) if find_spec(name)]
# Package metadata holds each library's licence, and the entry points for metrics and connectors.
distributions = {each.name for each in metadata.distributions()} - BUILD_TOOLS

analysis = Analysis(
    [str(HERE / "launcher.py")],
    hiddenimports=[*standard, *(module for name in packages for module in list_modules(name))],
    datas=[
        (str(data), "voicelab_gui/_data"),  # This includes the samples' Python files.
        *(file for name in packages for file in collect_data_files(name, excludes=EXCLUDED_DATA)),
        *(folder for name in distributions for folder in copy_metadata(name)),
    ],
    binaries=[library for name in packages for library in collect_dynamic_libs(name)],
    excludes=EXCLUDED_MODULES,
    # The LGPL requires these libraries to be replaceable, so they stay outside the program.
    module_collection_mode={"PySide6": "py", "shiboken6": "py", "soxr": "py"}
    | {"voicelab_gui": "pyz+py"},
)
if sys.platform == "linux":
    analysis.exclude_system_libraries(list_of_exceptions=SYSTEM_LIBRARIES)
# ui/icons.py loads this font by its file name, and never imports qtawesome.
[font] = Path(find_spec("qtawesome").origin).parent.glob("fonts/materialdesignicons6*.ttf")
analysis.datas += [
    (f"qtawesome/fonts/{file.name}", str(file), "DATA")
    for file in font.parent.glob("materialdesignicons6*")
]
analysis.datas += [("qtawesome/__init__.py", find_spec("qtawesome").origin, "DATA")]

icon = render_icon()
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    [("X utf8", None, "OPTION")],
    exclude_binaries=True,
    name="voicelab",
    icon=None if sys.platform == "linux" else icon,
    # On Windows the same program is also the command line. It hides a console that it opened.
    console=sys.platform != "darwin",
    hide_console="hide-early" if sys.platform == "win32" else None,
    codesign_identity=os.environ.get("CODESIGN_IDENTITY"),
    entitlements_file=str(HERE / "entitlements.plist"),
    upx=False,
)
folder = COLLECT(program, analysis.binaries, analysis.datas, name="voicelab", upx=False)

extra_files = [ROOT / "LICENSE", ROOT / "docs/licences.md", write_library_list(distributions)]
if sys.platform == "linux":
    extra_files += [ICON, HERE / "voicelab.desktop", HERE / "add-to-menu.sh"]
for file in extra_files:
    shutil.copy(file, folder.name)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        [(file.name, str(file), "DATA") for file in extra_files],
        name="Voice Lab.app",
        icon=icon,
        bundle_identifier="app.voicelab.desktop",
        version=metadata.version("voicelab-gui"),
        info_plist={
            "NSMicrophoneUsageDescription": "Voice Lab listens when you speak to an agent.",
            "NSHighResolutionCapable": True,
        },
    )
