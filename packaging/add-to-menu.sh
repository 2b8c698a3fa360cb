#!/bin/sh
# Adds the bundle that contains this script to the application menu and to ~/.local/bin.
set -eu
bundle=$(dirname "$(realpath "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
icons=$data/icons/hicolor/scalable/apps
mkdir -p "$HOME/.local/bin" "$data/applications" "$icons"
ln -sfn "$bundle/voicelab" "$HOME/.local/bin/voicelab"
cp "$bundle/voicelab.svg" "$icons/"
# The launcher uses a full path, because the menu's PATH may lack ~/.local/bin.
{
    grep -v '^Exec=' "$bundle/voicelab.desktop"
    printf 'Exec="%s" %%f\n' "$HOME/.local/bin/voicelab"
} > "$data/applications/voicelab.desktop"
echo "Voice Lab is in the application menu. If you move $bundle, run this script again."
