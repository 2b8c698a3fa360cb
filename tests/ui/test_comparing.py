"""Tests of comparing prompts and models, from the dialog to the ranking in Results."""

from PySide6.QtWidgets import QTableView

from tests.support.project import contains, model_agent, scenario, script
from tests.support.window import click, command, dialog, retype, shown_text, until
from voicelab_gui.ui.build.variants_dialog import VariantsDialog


def test_the_only_passing_prompt_and_model_are_ranked_first(in_window, project, server):
    def large_model_reply(request):
        return "Please hold." if "Say please" in request["messages"][0]["content"] else "Hold."

    server.model("large", large_model_reply)
    cases = [scenario(f"case {number}", metrics=[contains("please")]) for number in range(3)]
    project.file("agents/bot.json", "agent", **model_agent(server.model("small", "Hold.")))
    original = project.suite("agents/bot.json", *cases).read_bytes()

    async def steps(window):
        command(window, "Compare prompts and models…")
        form = await dialog(window, VariantsDialog)
        click(form.ok_button)
        assert "A and B are the same" in form.message_label.text()
        form.prompts[1].appendPlainText("Say please.")
        retype(form.models[1], "openai/large")
        retype(form.repeats, "2")
        click(form.ok_button)
        await until(lambda: window.run_bar.suite_picker.currentText() == "Tests, comparison 1")
        assert await window.build.save_all()

    in_window(steps)
    counts = project.run(project.folder / "suites/tests-comparison-1.json")["counts"]
    assert (counts["pass"], counts["fail"]) == (6, 18)
    assert (project.folder / "suite.json").read_bytes() == original

    async def read_ranking(window):
        window.show_mode("results")
        all_runs = window.results.all_runs_page
        table = await until(lambda: all_runs.ranking_tab.findChild(QTableView))
        winner = (
            "bot [openai/large, prompt B] has the highest pass rate, "
            "and every other agent is clearly worse."
        )
        await until(lambda: winner in shown_text(all_runs), 10)
        assert table.model().get_cell(3, 2).text == "Worse by 100 points"
        table.activated.emit(table.model().index(3, 0))
        await until(lambda: "from 0% to 100%" in shown_text(all_runs), 10)

    in_window(read_ranking)


def test_the_ranking_shows_a_broken_scenario_and_a_metric_that_never_applied(project, in_window):
    flawed = project.python_agent("def reply(text): return 'no' if text == 'a' else 'hello'", "bad")
    agents = [project.python_agent("def reply(text): return 'hello'", "good"), flawed]
    cases = (scenario(line, caller=script(line)) for line in "abc")
    unused = {"name": "Yields", "type": "yields"}
    project.run(project.suite(None, *cases, agents=agents, metrics=[unused], repeats=5))

    async def steps(window):
        window.show_mode("live")
        await until(lambda: "30 of 60 metrics ran." in shown_text(window.live))
        window.show_mode("results")
        all_runs = window.results.all_runs_page
        table = await until(lambda: all_runs.ranking_tab.findChild(QTableView))
        cells = [table.model().get_cell(1, column).text for column in (2, 3)]
        assert cells == ["Worse in 1 scenario", "15 of 30"]
        await until(lambda: '"Yields" did not apply to any call to "bad"' in shown_text(all_runs))
        table.activated.emit(table.model().index(1, 0))
        await until(
            lambda: "Broke: a / bad (passed 5 of 5 before, 0 of 5 now)" in shown_text(all_runs)
        )
        window.results.show_run(project.last_run.path)
        await until(lambda: "30 of 60 metrics ran. 30 did not apply." in shown_text(window.results))

    in_window(steps)
