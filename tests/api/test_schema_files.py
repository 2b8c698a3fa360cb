import json

import jsonschema
import pytest

from voicelab_gui.cli.main import execute
from voicelab_gui.config.loading.project_scanner import find_project_files, validate_paths
from voicelab_gui.config.schemas.project_copies import (
    remove_schema_reference,
    write_referenced_schemas,
    write_schemas,
)
from voicelab_gui.workflows.demo import prepare_demo
from voicelab_gui.workflows.export.suite import export_suite
from voicelab_gui.workflows.import_files import import_files

TOOL = {"type": "function", "function": {"name": "find", "parameters": {"type": "object"}}}


def drafted(project, out):
    prompt = project.write("prompt.txt", "You answer a shop's phone. Never give a discount.")
    assert execute(["draft", str(prompt), "--out", str(out)]) == 0


MAKERS = {
    "demo": lambda project, out: prepare_demo(out),
    "draft": drafted,
    "export": lambda project, out: export_suite(project.suite(), out / "ci.json"),
    "import": lambda project, out: import_files(project.write("tools.json", [TOOL]), out),
}


@pytest.mark.parametrize("maker", MAKERS)
def test_each_new_file_names_a_schema_that_is_there_and_that_it_fits(project, tmp_path, maker):
    MAKERS[maker](project, tmp_path / "out")
    out = (tmp_path / "out").rename(tmp_path / "moved")
    files = {file.kind: file for file in find_project_files(out)}
    assert files
    for file in files.values():
        document = json.loads(file.text)
        schema = json.loads((file.path.parent / document["$schema"]).read_bytes())
        assert schema["title"] == f"Voice Lab {file.kind}"
        jsonschema.Draft202012Validator(schema).validate(document)
    assert [problem for problem in validate_paths([out])[1] if problem.severity == "error"] == []


def test_importing_again_over_files_that_name_no_schema_is_no_clash(project, tmp_path):
    source = project.write("tools.json", [TOOL])
    [file] = import_files(source, tmp_path / "out").files
    file.write_text(remove_schema_reference(file.read_text("utf-8")), "utf-8")
    assert "$schema" not in file.read_text("utf-8")
    assert import_files(source, tmp_path / "out").files == [file]


def test_no_other_file_is_written_whatever_a_project_names(project, tmp_path):
    notes = project.write("notes.txt", "mine")
    (project.folder / ".voicelab").mkdir()
    (project.folder / ".voicelab/tool.schema.json").symlink_to(notes)
    far = json.dumps({"$schema": "../../.voicelab/tool.schema.json", "version": 1}, indent=2)
    write_referenced_schemas({project.folder / "tools/far.json": far})
    assert len(write_schemas(project.folder)) == 5
    assert notes.read_text("utf-8") == "mine" and not (tmp_path / ".voicelab").exists()
