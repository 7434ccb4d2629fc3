import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevcompact import CompactOptions, HistoryTooLarge, ScriptedAsker, compact, compact_to_budget
from jevcompact.jev.redaction import redact, redact_arguments, redact_value
from tests.builders import listing, say, session, step
from tests.jev.spellings import WITH_A_CUE, WITHOUT_A_CUE

SECRET = "zq7xv0madeup4tests9zq7xv"  # every key in this file is made up


@pytest.mark.parametrize(
    "template",
    [
        'curl -H "Authorization: Bearer {}" localhost',
        "curl -H 'Authorization: Basic {}'",
        "curl -H 'X-Api-Key: {}'",
        "curl -H 'Cookie: a=1; session={}'",
        "curl -u admin:{} localhost",
        "curl 'localhost/?access_token={}&page=2'",
        "export STRIPE_SECRET={}",
        "AWS_SECRET_ACCESS_KEY = {}",
        "DB_PASS={}",
        "PGPASSWORD='two words {}' psql",
        '{{"apiKey": "{}"}}',
        '{{\\"client_secret\\": \\"{}\\"}}',
        'os.environ["API_TOKEN"] = "{}"',
        "password: {}",
        "the password is {}",
        "Use the token {} for staging",
        "my API key: `{}`",
        "login --password {}",
        "login --token={}",
        "mysql -u root -p{} shop",
        "postgres://app:{}@db/shop",
        "sk-{}",
        "sk-ant-api03-{}",
        "ghp_{}",
        "github_pat_{}",
        "sk_live_{}",
        "xoxb-{}",
        "eyJhbGciOiJIUzI1NiJ9.{}.c2ln",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n{}",
        "here it is: AbCdEfGhIj{}",
        "İİİİİİİİİİ 😀 token={}",
        "password: str = '{}'",
        'const apiKey: string = "{}"',
        "password = b'{}'",
        'secret = """{}"""',
        "**Password:** {}",
        "`password`: `{}`",
        "Password：{}",
        "password: correct horse {}",
        "password=ab'{}",
        "signingKey = '{}'",
        "SECRET_KEY_BASE={}",
        "DBPASS            = {}",
        "localhost/?key={}",
        'Cookie: a="{}"',
        "cookie={}",
        "- name: DB_PASSWORD\n  value: {}",
        "<password>{}</password>",
        "define('DB_PASSWORD', '{}');",
        "get(url, auth=('app', '{}'))",
        "postgres://a@example.com:{}@db",
        "postgres://a:ab/{}@db",
        "https://{}@example.com/repo.git",
        "mysql -u root \\\n  -p{}",
        "docker login -u app -p {}",
        "redis-cli -h db -a {}",
        "CREATE USER app IDENTIFIED BY '{}'",
    ],
)
def test_secrets_go(template):
    text = redact(f"before {template.format(SECRET)}")
    assert text.startswith("before ") and "[REDACTED]" in text
    assert "zq7" not in text and "7xv" not in text


@pytest.mark.parametrize("spelling", WITH_A_CUE)
def test_a_cue_gives_away_even_a_plain_word(spelling):
    assert "swordfish" not in redact(spelling.replace("§", "swordfish"))


@pytest.mark.parametrize("secret", ["Rk4pWn7cYe", "tulip42river", "Pa$$w0rd!"])
@pytest.mark.parametrize("spelling", WITHOUT_A_CUE)
def test_a_word_of_letters_and_digits_needs_no_cue(spelling, secret):
    assert secret[:4] not in redact(spelling.replace("§", secret))


@pytest.mark.parametrize("prefix", ["sk-", "ghp_", "github_pat_", "rk_test_", "glpat-", "xoxb-", "npm_", "hf_", "AIza"])
def test_a_vendors_prefix_stays_and_its_key_goes(prefix):
    assert redact(f"use {prefix}{'z' * 32} now") == f"use {prefix}[REDACTED] now"


def test_the_lines_around_a_statement_stay():
    script = "cd app\nexport API_KEY=\\\nswordfish\nmake -j4"
    assert redact(script) == "cd app\nexport API_KEY=[REDACTED]\nmake -j4"


@pytest.mark.parametrize(
    "text",
    [
        "The token count is wrong, so the tests pass only sometimes.",
        "git checkout 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b",
        "see https://example.com:8080/a@b and task-runner-configuration-file",
        "Fix the login page, then rename the auth module and its key in src/settings.py.",
        "mkdir -p build && git push -u origin main",
        "max_tokens = 500",
        "Order #W1234567 was placed at 2026-04-08T141500Z by the author",
        "AbstractSingletonProxyFactoryBeanConfiguration",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


def test_values_go_by_their_key_at_any_depth():
    value = {"max_tokens": 5, "env": [{"apiKey": "a"}, {"name": "DB_PASSWORD", "value": 1234}], "auth": {"user": "u"}}
    assert redact_value(value) == {
        "max_tokens": 5,
        "env": [{"apiKey": "[REDACTED]"}, {"name": "DB_PASSWORD", "value": "[REDACTED]"}],
        "auth": "[REDACTED]",
    }


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": ["tool", "--password", SECRET]},
        {"command": ["curl", "-u", f"app:{SECRET}"]},
        {"dbPass": SECRET},
        {"Name": "DB_PASSWORD", "Value": SECRET},
        {"element": "Password field", "text": SECRET},
    ],
)
def test_a_neighbour_can_say_that_a_value_is_secret(arguments):
    assert SECRET not in json.dumps(redact_value(arguments))


@pytest.mark.parametrize("name", ["content", "contents", "file_text", "new_string", "ParameterValue"])
def test_what_is_written_to_a_file_of_secrets_goes(name):
    assert redact_value({"path": "deploy/" * 20 + "secrets.yml", name: "db: swordfish"})[name] == "[REDACTED]"


@pytest.mark.parametrize("line", ["x = 1\n", "token = 1\n", f"password = {'x' * 300}\n", " " * 300 + "\n"])
def test_the_start_of_an_input_is_the_same_however_much_is_read(line):
    arguments = {"path": "a.py", "content": line * 500 + "end " * 99, "mode": "w"}
    start, whole = redact_arguments(arguments, 1000), redact_value(arguments)
    assert json.dumps(start)[:1000] == json.dumps(whole)[:1000]
    assert start["content"].split()[:30] == whole["content"].split()[:30]


@given(st.lists(st.sampled_from(["token", "key", " ", "\n", "=", "é", "密码", "’s", "—", "'", "\ud83d", "-p", "a1"])))
def test_no_character_is_cut_in_two_and_a_later_secret_still_goes(pieces):
    safe = redact("".join(pieces) + "\npassword=swordfish")
    assert b"swordfish" not in safe.encode()


def leaky_session():
    # Each secret straddles one of the cuts, where half of it would no longer match a pattern.
    return [
        *session(
            *(step("Bash", {"command": f"{'a ' * (cut // 2)}sk-{SECRET}"}, listing(30)) for cut in (20, 38, 176, 976)),
            step(
                "Write",
                {"path": ".env", "content": f"TOKEN={SECRET}"},
                "RESULT TEXT",
                text=f"{'b ' * 194}sk-{SECRET} " * 2,
            ),
            step("Fetch", {"headers": {"Authorization": SECRET}}, "RESULT TEXT " * 99, text="\ud83d"),
        ),
        say("user", f"{'c ' * 244}sk-{SECRET}"),
    ]


def assert_clean(asker):
    sent = json.dumps(asker.requests, ensure_ascii=False).encode()  # which fails on half a surrogate pair
    assert asker.requests and b"zq7" not in sent and b"RESULT TEXT" not in sent and b"compute(" not in sent


def test_nothing_leaks_at_any_fitting_stage_and_the_transcript_is_not_redacted():
    messages, asker, limit, stages = leaky_session(), ScriptedAsker(), 10_000, set()
    with pytest.raises(HistoryTooLarge):
        while True:
            result = compact(messages, asker, CompactOptions(max_state_tokens=limit))
            assert result.messages == messages
            stages.add(result.stats.state_stage)
            limit = result.stats.state_tokens - 1
    assert {"full", "inputs<=60", "texts abridged", "old calls compacted", "old calls merged"} <= stages
    assert_clean(asker)


def test_nothing_leaks_from_a_window_or_a_given_goal():
    asker = ScriptedAsker()
    compact_to_budget(leaky_session(), asker=asker, goal=f"deploy with password={SECRET}")
    assert_clean(asker)


@pytest.mark.parametrize(
    "piece",
    [
        "password: a ",
        "the token ",
        "token\n ",
        "key = 'a\n",
        "key <<a\n",
        "sk-",
        "a:",
        " -u",
        "key-",
        "-",
        " ",
        "a1",
        "\n",
    ],
)
def test_a_text_of_many_near_matches_is_read_in_one_pass(piece):
    assert redact(f"the key {piece * 20_000}1\n\npassword=swordfish").endswith("[REDACTED]")


def test_the_manuals_examples_are_what_is_sent():
    page = (Path(__file__).parents[2] / "docs/jev.md").read_text(encoding="utf-8")
    table = page.partition("| Written | Sent |")[2].partition("\n\n")[0]
    examples = re.findall(r"\| `(.+)` \| `(.+)` \|", table)
    assert examples and [(written, redact(written)) for written, _ in examples] == examples
