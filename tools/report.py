"""Typesets pages of the manual as docs/report.pdf, with pandoc and WeasyPrint."""

import html
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

TOOLS = Path(__file__).resolve().parent
DOCS = TOOLS.parent / "docs"


class Chapter(NamedTuple):
    page: str
    excluded_sections: tuple[str, ...] = ()  # Sections that only a user of the library needs.
    only_section: str = ""  # One section, which becomes the entire chapter.


CHAPTERS = [
    Chapter("concurrency.md", ("The report",)),
    Chapter("architecture.md", ("Where a change goes",)),
    Chapter("engines.md", ("Steering a run from C", "Stacks and limits", "Speed")),
    Chapter("petri-nets.md"),
    Chapter("speed.md", only_section="Speed-up and efficiency"),
    Chapter("verification.md", ("Adding a scenario",)),
]

METADATA = [
    "title=Concurrent boids in Agency",
    "subtitle=Threads, tasks and virtual threads in C: design, Petri nets, speed and verification",
    "abstract-title=",
    "abstract=Agency is a platform for agent-based simulations, and boids is one of its models."
    " These chapters are pages of its manual, which is in docs/ with the source.",
    "lang=en-GB",
]


def read_chapter(chapter: Chapter) -> str:
    introduction, *sections = re.split(r"(?m)^(?=## )", (DOCS / chapter.page).read_text())
    sections_by_title = {section[3:].partition("\n")[0]: section for section in sections}
    if not chapter.only_section:
        return introduction + "".join(
            text
            for title, text in sections_by_title.items()
            if title not in chapter.excluded_sections
        )
    if chapter.only_section not in sections_by_title:
        sys.exit(f"docs/{chapter.page} has no section '{chapter.only_section}'")
    return re.sub(r"(?m)^#(?=#+ )", "", sections_by_title[chapter.only_section])


def rewrite_link(link: re.Match[str]) -> str:
    """Points a link at its page's chapter, or names the page if the report omits it."""
    label, page = link.groups()
    if any(chapter.page == page for chapter in CHAPTERS):
        return f"[{label}](#{page})"
    return f"{label} (`docs/{page}`)" if page else label


def render_figure(image: re.Match[str]) -> str:
    caption, path = html.escape(image[1]), image[2]
    if not (DOCS / path).exists():
        sys.exit(f"docs/{path} is missing")
    return f'<figure>\n<img src="{path}"><figcaption>{caption}</figcaption></figure>'


def build_markdown() -> str:
    text = "\n".join(
        read_chapter(chapter).replace("\n", f" {{#{chapter.page}}}\n", 1) for chapter in CHAPTERS
    )
    text = re.sub(r"!\[([^\]]*)\]\(([^)]+)\)", render_figure, text)
    return re.sub(r"\[([^\]]+)\]\(([\w/.-]*)(?:#[\w-]+)?\)", rewrite_link, text)


def main() -> None:
    pandoc = ["pandoc", "--from=gfm+attributes+smart", "--standalone", "--toc"]
    pandoc += ["--toc-depth=2", "--number-sections", "--no-highlight", f"--css={TOOLS}/report.css"]
    pandoc += [f"--metadata={entry}" for entry in METADATA]
    page = subprocess.check_output(pandoc, input=build_markdown().encode())
    weasyprint = ["weasyprint", "--encoding=utf-8", "--base-url=.", "-", "report.pdf"]
    # The same pages then give the same bytes.
    reproducible_environment = {"SOURCE_DATE_EPOCH": "1700000000", "PYTHONHASHSEED": "0"}
    subprocess.run(
        weasyprint, input=page, cwd=DOCS, env=os.environ | reproducible_environment, check=True
    )
    print("Wrote docs/report.pdf")


if __name__ == "__main__":
    main()
