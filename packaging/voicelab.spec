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

# These import parts of themselves by name, or read files of their own.
WHOLE = [
    *("voicelab_gui", "litellm", "tiktoken_ext", "huggingface_hub", "ruamel.yaml", "livekit"),
    *("faster_whisper", "ctranslate2", "piper", "xllamacpp", "daily", "text_to_num"),
]
LEFT_OUT = [
    *("tkinter", "_tkinter", "turtle", "turtledemo", "idlelib", "test", "ensurepip", "lib2to3"),
    *("antigravity", "this", "pydoc_data", "PIL", "pip", "piper.train"),
    "readline",  # Under the GPL, and of no use here.
]
# litellm's server is half of it. What its client needs of that, it imports plainly.
NOT_BY_NAME = ("litellm.proxy.", "piper.train", "voicelab_gui._data.")
NEVER_READ = ["proxy/_experimental/out/**", "proxy/swagger/**", "**/*.pyi", "**/*.h", "**/*.cpp"]
BUILD_TOOLS = {"pip", "pillow", "altgraph", "pyinstaller-hooks-contrib"}
# Python's own, and the small X11 helpers that desktops often lack. Sound, graphics, fonts and
# the C++ runtime must be those of the machine that runs the bundle.
SYSTEM_LIBRARIES = [
    *("libssl*", "libcrypto*", "libsqlite3*", "libffi*", "libbz2*", "liblzma*", "libmpdec*"),
    *("libxcb-cursor*", "libxcb-icccm*", "libxcb-image*", "libxcb-keysyms*", "libxcb-util*"),
    "libxcb-render-util*",
]


def modules_of(package):
    """By their files, since importing every one of them would take minutes."""
    for folder in find_spec(package).submodule_search_locations:
        for file in Path(folder).rglob("*.py"):
            parts = file.relative_to(folder).with_suffix("").parts
            name = ".".join([package, *parts]).removesuffix(".__init__")
            if not name.startswith(NOT_BY_NAME):
                yield name


def icon_picture():
    """PyInstaller turns this into an .ico or .icns file."""
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader, picture = QImageReader(str(ICON)), str(Path(workpath) / "voicelab.png")
    reader.setScaledSize(QSize(1024, 1024))
    if not reader.read().save(picture):
        raise SystemExit(f"{ICON} could not be drawn: {reader.errorString()}")
    return picture


def list_of_libraries(names):
    """Each with the licence that it declares, in whichever of three fields it uses."""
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
packages = [name for name in WHOLE if find_spec(name)]
# A user's Python agent may import any part of the standard library.
standard = [name for name in sys.stdlib_module_names - set(LEFT_OUT) if find_spec(name)]
# Metadata holds each library's licence, and the entry points that list the kinds.
distributions = {each.name for each in metadata.distributions()} - BUILD_TOOLS

analysis = Analysis(
    [str(HERE / "launcher.py")],
    hiddenimports=[*standard, *(module for name in packages for module in modules_of(name))],
    datas=[
        (str(data), "voicelab_gui/_data"),  # Whole, with the samples' Python files.
        *(file for name in packages for file in collect_data_files(name, excludes=NEVER_READ)),
        *(folder for name in distributions for folder in copy_metadata(name)),
    ],
    binaries=[library for name in packages for library in collect_dynamic_libs(name)],
    excludes=LEFT_OUT,
    # The LGPL asks that these can be replaced, so they stay plain files outside the program.
    module_collection_mode={"PySide6": "py", "shiboken6": "py", "soxr": "py"}
    | {"voicelab_gui": "pyz+py"},
)
if sys.platform == "linux":
    analysis.exclude_system_libraries(list_of_exceptions=SYSTEM_LIBRARIES)
# ui/theme.py reads this one font by the name of its file, and never imports the package.
[font] = Path(find_spec("qtawesome").origin).parent.glob("fonts/materialdesignicons6*.ttf")
analysis.datas += [
    (f"qtawesome/fonts/{file.name}", str(file), "DATA")
    for file in font.parent.glob("materialdesignicons6*")
]
analysis.datas += [("qtawesome/__init__.py", find_spec("qtawesome").origin, "DATA")]

icon = icon_picture()
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    [("X utf8", None, "OPTION")],
    exclude_binaries=True,
    name="voicelab",
    icon=None if sys.platform == "linux" else icon,
    # On Windows one program serves the terminal too, and hides a console that was made for it.
    console=sys.platform != "darwin",
    hide_console="hide-early" if sys.platform == "win32" else None,
    codesign_identity=os.environ.get("CODESIGN_IDENTITY"),
    entitlements_file=str(HERE / "entitlements.plist"),
    upx=False,
)
folder = COLLECT(program, analysis.binaries, analysis.datas, name="voicelab", upx=False)

beside = [ROOT / "LICENSE", ROOT / "docs/licences.md", list_of_libraries(distributions)]
if sys.platform == "linux":
    beside += [ICON, HERE / "voicelab.desktop", HERE / "add-to-menu.sh"]
for file in beside:
    shutil.copy(file, folder.name)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        [(file.name, str(file), "DATA") for file in beside],
        name="Voice Lab.app",
        icon=icon,
        bundle_identifier="app.voicelab.desktop",
        version=metadata.version("voicelab-gui"),
        info_plist={
            "NSMicrophoneUsageDescription": "Voice Lab listens when you speak to an agent.",
            "NSHighResolutionCapable": True,
        },
    )
