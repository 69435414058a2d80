"""Searching an agent's own sources, and a definition's retrieval."""

import json
import os
from contextlib import aclosing, closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentpackage.runtime.knowledge.passages import LONGEST_PASSAGE
from agentpackage.runtime.knowledge.sources import Folder
from agentpackage.runtime.sandbox.files import Files
from agentpackage.runtime.sandbox.pool import Sandbox
from agentpackage.runtime.store.fulltext import COMMON
from hack.scripted_model import call
from tests.support import background, files
from tests.support.documents import SME, package
from tests.support.runs import CLERK_EDIT, READER, failure, steps

TERMS = (
    "# Terms\n\n## Acme\nAcme is paid\nin 30 days.\n\n## Müller\n\nMüller takes payments weekly.\n"
)
SEARCHER = {
    "spec.tools.grant": ["search_knowledge_base"],
    "spec.knowledgeSources": [{"kind": "existingRef", "name": "Terms"}],
}


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "terms").mkdir()
    (folder / "terms.md").write_text(TERMS)
    return folder


@pytest.fixture
def found(folder):
    """It searches the folder. Afterwards `found.faults` has the files that were left out."""

    def search(query):
        search.faults = background.run(source.refresh())
        passages = background.run(source.do(lambda index: index.matching(query, 8)))
        return [(p.file, p.line, p.heading, p.text) for p in passages]

    with (
        background.entered(aclosing(Sandbox())) as sandbox,
        closing(Folder("terms", folder, folder.parent / "index", Files(sandbox))) as source,
    ):
        yield search


def test_an_agent_finds_passages_only_in_its_own_sources(platform, model, folder, tmp_path):
    (tmp_path / "salaries").mkdir()
    (tmp_path / "salaries" / "all.txt").write_text("Acme's manager earns a lot.")
    platform.edit_tenant({"knowledge": {"Terms": "../terms", "Salaries": "../salaries"}})
    platform.clerk(SEARCHER)
    model.says(call("search_knowledge_base", query="Acme"), "Done.")

    platform.run()

    place = {"source": "Terms", "file": "terms.md", "line": 4, "heading": "Terms > Acme"}
    passage = {**place, "text": "Acme is paid\nin 30 days."}
    assert json.loads(model.requests[1].messages[-1][1]) == {"passages": [passage]}


def test_a_large_source_does_not_crowd_out_a_small_one(platform, model, folder, tmp_path):
    (tmp_path / "large").mkdir()
    (tmp_path / "large" / "all.txt").write_text("What else.\n\n" * 10 + "Filler.\n\n" * 50)
    platform.edit_tenant({"knowledge": {"Large": "../large", "Terms": "../terms"}})
    sources = [{"kind": "existingRef", "name": name} for name in ("Large", "Terms")]
    platform.clerk(SEARCHER, {"spec.knowledgeSources": sources})
    model.says(call("search_knowledge_base", query="What of Acme?"), "Done.")

    assert "Acme is paid" in steps(platform.run(), "tool")[0]["result"]


def test_a_source_with_no_folder_is_named(platform, model):
    platform.edit_tenant({"knowledgeBases": ["Terms"]})
    platform.clerk(SEARCHER)
    assert "spec.knowledgeSources[0].name" in platform.ask().json["error"]["message"]

    platform.edit_tenant({"knowledge": {"Terms": "missing"}})
    model.says(call("search_knowledge_base", query="Acme"))
    assert failure(platform.run()) == ("failed", "knowledge-unavailable")


def test_the_index_follows_the_folder(folder, found):
    assert found("muller PAYMENT")[0][:3] == ("terms.md", 9, "Terms > Müller")
    (folder / "terms.md").write_text(TERMS.replace("30", "60"))
    (folder / "more").mkdir()
    (folder / "more" / "new.txt").write_text("Zenith is new.")
    assert found("30") == []
    assert len(found("60 Zenith")) == 2

    (folder / "terms.md").unlink()
    assert found("Acme") == []


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_file_from_another_system_is_the_same_and_one_not_in_utf_8_is_named(folder, found, end):
    clean = found("Acme Müller")
    (folder / "terms.md").write_bytes(TERMS.replace("\n", end).encode("utf-8-sig"))
    (folder / "old.txt").write_bytes(TERMS.encode("cp1252"))
    assert found("Acme Müller") == clean
    assert found.faults == ["old.txt is not UTF-8 text"]


def test_a_mounted_config_map_is_read_once_and_no_link_leads_outside(folder, found, tmp_path):
    (folder / "..2026").mkdir()
    (folder / "terms.md").rename(folder / "..2026" / "terms.md")
    (folder / "..data").symlink_to("..2026")
    (folder / "terms.md").symlink_to("..data/terms.md")
    (folder / "..2026" / "eu").mkdir()
    (folder / "..2026" / "eu" / "more.md").write_text("Acme")
    (folder / "eu").symlink_to("..data/eu")
    (folder / "loop").symlink_to(".")
    (tmp_path / "key").write_text("Acme's key")
    (folder / "key.txt").symlink_to(tmp_path / "key")
    (folder / "outside").symlink_to(tmp_path)
    os.mkfifo(folder / "pipe.txt")
    assert sorted(file for file, *_ in found("Acme")) == ["eu/more.md", "terms.md"]


def test_a_long_paragraph_is_cut_between_words(folder, found):
    (folder / "long.txt").write_text("filler\n" * 1000 + "needle")
    [(_, line, _, text)] = found("needle")
    assert len(text) <= LONGEST_PASSAGE
    assert line + text.count("\n") == 1001


def test_a_passage_has_all_its_headings_and_code_has_none(folder, found):
    sections = "# {}\n## Payment terms\n```\n# not a heading\n\n```\nWithin {} days.\n"
    (folder / "terms.md").write_text(sections.format("Acme", 30) + sections.format("Northwind", 45))
    (folder / "old.md").write_text("Zenith\n======\n\nTerms\n-----\nWeekly.")

    best = found("Northwind payment terms days")[0]

    assert best[2:] == ("Northwind > Payment terms", "```\nWithin 45 days.")
    assert found("weekly") == [("old.md", 6, "Zenith > Terms", "Weekly.")]


def test_a_word_that_nearly_every_passage_has_still_breaks_a_tie(folder, found):
    filler = "Payment is due.\n\n" * (COMMON + 1)
    (folder / "terms.md").write_text(f"Acme delivery soon.\n\n{filler}Acme payment soon.")
    assert [text for *_, text in found("Acme payment")[:3]] == [
        *("Acme payment soon.", "Acme delivery soon.", "Payment is due.")
    ]


@pytest.mark.parametrize(
    ("query", "line"),
    [("付款", 1), ("什么时候付款？", 1), ("款", 1), ("請求書", 3), ("Acme", 3), ("ｶｰﾄﾞ", 3)],  # noqa: RUF001
)
def test_words_are_found_in_chinese_and_japanese(folder, found, query, line):
    (folder / "terms.md").write_text("发票在三十天内付款。\n\nAcmeの請求書はカードで支払います。")
    assert [found_line for _, found_line, *_ in found(query)] == [line]


def test_documents_are_searched_and_each_that_cannot_be_is_named(folder, found):
    for name, data in {
        "a.pdf": files.pdf("Cover", "Zenith is paid monthly."),
        "b.docx": files.word("Zenith", "By transfer."),
        "c.xlsx": files.excel(["Supplier", "Days"], ["Zenith", 45]),
        "d.csv": b"Terms\r\nSupplier;Days\r\n \r\nZenith;60\r\n",
        "e.pdf": b"not one",
        "f.pptx": b"",
    }.items():
        (folder / name).write_bytes(data)
    (folder / "g.md").symlink_to("nowhere")

    assert sorted((file, heading, text) for file, _, heading, text in found("Zenith")) == [
        ("a.pdf", "Page 2", "Zenith is paid monthly."),
        ("b.docx", "Zenith", "By transfer."),
        ("c.xlsx", "Sheet", "Supplier: Zenith; Days: 45"),
        ("d.csv", "", "Supplier: Zenith; Days: 60"),
    ]
    assert [fault.split()[0] for fault in found.faults] == ["e.pdf", "f.pptx", "g.md"]


def test_an_smes_level_reaches_only_what_is_shared_with_it(platform, post, model):
    names = ["Terms", "Finance", "Legal", "Handbook"]
    platform.edit_tenant({"knowledge": dict.fromkeys(names, "a")})

    def sources(level, team="finance"):
        edit = {"spec.agent.sme.knowledgeAccessLevel": level}
        platform.apply(
            package(CLERK_EDIT, SME, SEARCHER, edit), headers={"Agentpackage-Team": team}
        ).checked()
        platform.run()
        return model.requests[-1].body["tools"][0]["function"]["description"].partition(": ")[2]

    assert sources("all") == "Terms."
    departments = {"finance": ["Finance"], "legal": ["Legal"]}
    platform.edit_tenant({"sharedKnowledge": {"departments": departments, "all": ["Handbook"]}})
    assert sources("own") == "Terms."
    assert sources("department") == "Terms, Finance."
    assert sources("all") == "Terms, Finance, Handbook."
    assert sources("department", team="sales") == "Terms."
    evidence = SME["spec.designEvidence"]
    told = evidence["purpose"], *evidence["objectives"], *evidence["boundaries"]
    assert all(sentence in model.requests[-1].instructions for sentence in told)


def test_any_query_is_only_words(folder, found):
    syntax = st.sampled_from(['"', "*", "NEAR(", " NOT ", "text:", "^", "-", "'; --", "\0", "{"])

    @given(st.lists(syntax | st.text(max_size=5), max_size=8))
    def check(pieces):
        assert "Terms > Acme" in [heading for _, _, heading, _ in found("Acme " + "".join(pieces))]

    check()
    assert found('" *') == []


@pytest.mark.parametrize(("mode", "lines"), [(None, [4, 9]), ("keyword", [9]), ("both", [9])])
def test_a_definition_retrieves_facts(platform, model, folder, mode, lines):
    platform.edit_tenant({"facts.contract": {"folder": str(folder), "project": platform.project}})
    intent = {"types": ["contract"], "scope": "same-project", **({"mode": mode} if mode else {})}
    platform.reader({"retrieval": [intent]})

    run = platform.run(READER, "And Müller?")

    facts, question = model.requests[0].said_by("user")
    assert [fact["line"] for fact in json.loads(facts.split("\n")[1])] == lines
    assert question == "And Müller?"
    assert steps(run, "retrieval")[0]["found"][-1] == "contract: terms.md:9"


@pytest.mark.parametrize(
    ("intent", "path"),
    [
        ({"types": ["open"], "scope": "tenant", "mode": "semantic"}, "mode"),
        ({"source": "conversations", "scope": "same-project"}, "scope"),
        ({"types": ["open"], "scope": "same-project"}, "types[0]"),
        ({"types": ["open", "theirs"], "scope": "tenant"}, "types[1]"),
        ({"types": ["Terms"], "scope": "tenant"}, "types[0]"),
    ],
)
def test_retrieval_that_would_mean_something_else_is_refused(platform, intent, path):
    facts = {"open": {"folder": "a"}, "theirs": {"folder": "b", "project": platform.other_project}}
    platform.edit_tenant({"facts": facts, "knowledge": {"Terms": "c"}})
    platform.reader({"retrieval": [intent]})
    [issue] = platform.ask(READER).json["error"]["details"]["issues"]
    assert issue["path"] == f"retrieval[0].{path}"
