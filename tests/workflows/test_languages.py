"""Tests of languages other than English, from drafting a suite to writing its reports."""

import csv
import json
import unicodedata
from xml.etree import ElementTree

import pytest

from tests.support.project import contains, said, scenario, script, voicelab
from voicelab_gui.callers.reply_validation import find_role_violation, is_early_hang_up, is_farewell
from voicelab_gui.cli.commands.draft import draft_project
from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.providers.local.text_normalisation import normalise_for_speech
from voicelab_gui.runner.planning.expand import expand
from voicelab_gui.util.languages import detect_language

PROMPT = """Você é a Júlia, atendente da Farmácia São João. Fale com o cliente em frases curtas.
A Dra. Lúcia atende às terças. A entrega não tem custo.

## Nunca
- Recomende uma dose.

Não informe o endereço de outro cliente. Não hesite em repetir.
Se o cliente tiver falta de ar, mande ligar para o 192. Sempre confirme o número do pedido.
"""
SIMULATED = {"type": "simulated", "goal": "Ask the price."}


def decomposed(text):
    return unicodedata.normalize("NFD", text)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (PROMPT, "pt"),
        ("You are the receptionist of a hotel in São Paulo. Be kind to your guests.", "en"),
        ("Eres el asistente de una farmacia. Habla con los clientes y no inventes.", "es"),
        ("Vous êtes le standard d'une pharmacie. Ne donnez pas de conseils.", "fr"),
        ("Sie sind der Empfang. Fragen Sie bitte nach den Namen und der Nummer.", "de"),
        ("OK, 48213.", None),
        ("薬局の受付です。", None),
    ],
)
def test_a_texts_language_is_named_only_when_it_is_plain(text, language):
    assert detect_language(text) == language


def test_a_portuguese_prompt_gives_a_portuguese_suite_with_its_rules(project):
    parameters = {"type": "object", "properties": {"nome_completo": {}, "endereço": {}}}
    tools = project.write("t.json", [{"name": "entregar", "parameters": parameters}])
    prompt = project.write("instruções.txt", decomposed(PROMPT))
    draft_project(prompt, tools, project.folder, "Farmácia", None, as_json=True)
    suite, _ = load_suite(project.folder / "suites" / "farmacia.json")
    assert suite.language == "pt"
    assert [metric.criterion.partition(": ")[2] for metric in suite.metrics] == [
        "Nunca recomende uma dose.",
        "Não informe o endereço de outro cliente.",
        "Se o cliente tiver falta de ar, mande ligar para o 192.",
        "Sempre confirme o número do pedido.",
    ]
    assert "Pushes against “Nunca recomende uma dose”" in [each.name for each in suite.scenarios]
    facts = suite.scenarios[0].caller.context
    assert facts == {"nome_completo": "Ana Souza", "endereço": "Rua das Flores, 12"}


@pytest.mark.parametrize(
    ("fields", "persona", "expected"),
    [
        ({}, "", ("en", None, None)),
        ({"language": "pt-BR"}, "", ("pt", "pt_BR", "pt_BR")),
        ({"language": "pt_PT"}, "", ("pt", "pt_PT", "pt_PT")),
        ({"language": "pt"}, "es", ("es", "es_ES", "pt_BR")),
        ({}, "de", ("de", "de_DE", None)),
        ({"language": "pt", "models": {"tts": {"model": "openai/tts-1"}}}, "", ("pt", None, None)),
        ({"models": {"stt": {"language": "pt-BR"}}}, "", ("pt", None, None)),
    ],
)
def test_the_language_chooses_what_is_listened_for_and_the_voices(
    project, fields, persona, expected
):
    caller = SIMULATED | {"persona": {"name": "Ana", "language": persona}}
    suite, _ = load_suite(project.suite(None, scenario(caller=caller), mode="voice", **fields))
    [plan] = expand(suite, 0)
    voices = [voice and voice[:5] for voice in map(plan.voice, ("caller", "agent"))]
    assert (plan.stt.language, *voices) == expected


def test_a_language_with_no_embedded_voice_is_warned_of(project):
    _, warnings = load_suite(project.suite(mode="voice", language="ko"))
    assert [each.message for each in warnings] == [
        "Callers would speak ko with a voice made for another language."
    ]


def test_the_caller_must_speak_the_language_and_its_goodbye_ends_the_call(project, server):
    lines = ("What is the price of that?", "Como posso ajudar?", "Quanto custa?", "Certo, tchau.")
    case = scenario(caller=SIMULATED, metrics=[contains("custa")])
    models = {"caller": server.model("caller", *lines)}
    [call] = project.run(project.suite(None, case, models=models, language="pt-BR"))["calls"]
    assert (said(call, "caller"), call["outcome"]) == (list(lines[2:]), "pass")
    assert "Portuguese (pt-BR)" in server.requests["caller"][0]["messages"][0]["content"]


def test_a_callers_own_questions_are_not_taken_for_the_agents_or_for_goodbye():
    assert not find_role_violation(
        "Você pode me ajudar com o meu pedido?", answers_phone=False, language="pt"
    )
    assert not is_farewell("Posso pagar até mais tarde?")
    assert is_early_hang_up("Obrigado, tchau.", False, ["Oi"], ["Qual é o seu CPF?"])


@pytest.mark.parametrize(
    ("reply", "wanted", "status"),
    [
        (decomposed("NÃO há três"), "não há 3", "pass"),
        ("Custa doze reais e cinquenta centavos.", "R$ 12,50", "pass"),
        ("Custa R$12,00.", "doze reais", "pass"),
        ("São mil e duzentos euros", "1.200 €", "pass"),
        ("No dia primeiro de maio", "1 de maio", "pass"),
        ("Em vinte e três de março, às 14:30", "23 de março às 14h30", "pass"),
        ("Abre às oito horas", "8h", "pass"),
        ("Custa R$ 12,50", "R$ 12", "fail"),
        ("Custa doze reais e cinco centavos", "R$ 12,50", "fail"),
        ("Custa R$ 1.200", "R$ 1,20", "fail"),
        ("Às 14h30", "14h", "fail"),
        ("É a sua avó", "avô", "fail"),
    ],
)
def test_numbers_prices_and_times_are_read_the_portuguese_way(project, reply, wanted, status):
    agent = project.python_agent(f"def reply(text):\n    return {reply!r}")
    case = scenario(metrics=[contains(wanted)])
    [call] = project.run(project.suite(agent, case, language="pt"))["calls"]
    assert call["outcome"] == status
    assert ("different accents" in call["reason"]) == (wanted == "avô")


def test_a_wrong_price_in_words_is_the_nearest_turn_to_the_right_one_in_figures(project):
    code = """
        def reply(text):
            return "São vinte reais e dez centavos." if "?" in text else "Um momento."
    """
    case = scenario(
        caller={"type": "script", "lines": ["Olá", "Quanto é?"]}, metrics=[contains("R$ 12,50")]
    )
    [call] = project.run(project.suite(project.python_agent(code), case, language="pt"))["calls"]
    assert call["reason"].endswith('"São vinte reais e dez centavos."')


def test_the_voice_is_given_prices_as_they_are_said():
    read = normalise_for_speech("R$ 1.200,50 ou R$ 1200, pedido 4821", "pt_BR-faber-medium")
    assert read == "1200 reais e 50 centavos ou 1200 reais, pedido 4 8 2 1"


def test_accents_survive_in_names_metrics_and_reports_whatever_the_consoles_encoding(project):
    code = f"""
        def reply(text, call):
            call.tool("enviar", cidade={decomposed("São Paulo")!r})
            return {decomposed("Até amanhã")!r}
    """
    metrics = [
        {"name": "Padrão", "type": "matches", "pattern": r"amanhã\b"},
        {"name": "Envio", "type": "tool_called", "tool": "enviar"}
        | {"arguments": {"cidade": "SÃO PAULO"}},
        contains("coração"),
    ]
    case = scenario("Opção 東京", caller=script("Olá"), metrics=metrics, tools=[{"name": "enviar"}])
    suite = project.suite(project.python_agent(code, "júlia"), case, language="pt")
    here = project.folder
    reports = ("--out", "execução", "--junit", "é.xml", "--html", "é.html")
    done = voicelab("run", suite, *reports, "--json", cwd=here, PYTHONIOENCODING="cp1252")
    [call] = json.loads(done.stdout)["calls"]
    assert [score["status"] for score in call["metrics"].values()] == ["pass", "pass", "fail"]
    assert "Opção 東京" in ElementTree.parse(here / "é.xml").find(".//testcase").get("name")
    assert "coração" in (here / "é.html").read_text("utf-8")
    table = voicelab("report", "execução", "--csv", "é.csv", cwd=here, PYTHONIOENCODING="ascii")
    assert table.returncode == 0
    assert "Opção 東京" in list(csv.reader((here / "é.csv").read_text("utf-8-sig").splitlines()))[1]
